package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/textfile"
)

const defaultServer = "http://127.0.0.1:8080"

func serverURL() string { return cmp.Or(os.Getenv("SHORTHOP_URL"), defaultServer) }

// connect returns a client of the server that the environment names.
func connect() (*client.Client, error) {
	key, err := readKey("SHORTHOP_API_KEY", "SHORTHOP_API_KEY_FILE")
	if err != nil {
		return nil, err
	}
	api, err := client.New(serverURL(), key)
	if err != nil {
		return nil, usagef("SHORTHOP_URL: %w", err)
	}
	return api, nil
}

// readKey reads a key from a variable, or from the file that another names.
// A key has no flag, since other users can read a command's arguments.
func readKey(variable, fileVariable string) (string, error) {
	key, file := os.Getenv(variable), os.Getenv(fileVariable)
	if file == "" {
		return strings.TrimSpace(key), nil
	}
	if key != "" {
		return "", usagef("set %s or %s, not both", variable, fileVariable)
	}
	key, err := textfile.Value(file)
	if err != nil {
		return "", usagef("%s: %w", fileVariable, err)
	}
	return key, nil
}
