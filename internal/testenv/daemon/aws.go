package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"syscall"
)

// Emulator stands in for an AWS service, in memory. It enforces none of the service's quotas.
type Emulator struct {
	*Process
	Addr    netip.AddrPort
	service awsService
}

// awsService names the parts of a service's JSON protocol that [Emulator.Reset] uses.
type awsService struct {
	target      string // What precedes the operation in the header X-Amz-Target.
	jsonVersion string
	resource    string // "Table" or "Stream".
}

// StartDynamoDB starts dynalite, which has no transactions and no UpdateTimeToLive.
func StartDynamoDB(ctx context.Context) (*Emulator, error) {
	return startEmulator(ctx, awsService{"DynamoDB_20120810", "1.0", "Table"},
		"dynalite", "{createTableMs: 0, updateTableMs: 0, deleteTableMs: 0}")
}

// StartKinesis starts kinesalite.
func StartKinesis(ctx context.Context) (*Emulator, error) {
	return startEmulator(ctx, awsService{"Kinesis_20131202", "1.1", "Stream"},
		"kinesalite", "{createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 1000}")
}

func startEmulator(ctx context.Context, service awsService, name, options string) (*Emulator, error) {
	module, err := FindNPM(name)
	if err != nil {
		return nil, err
	}
	addr, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	// Their own commands listen on every interface by default, and end when a client is cut off in mid-request.
	const outliveClients = `process.on("uncaughtException", err => { if (err.code !== "ECONNRESET") throw err });`
	// Node closes a connection that has been idle for 5 s, and a request that crosses the close fails.
	const serve = `Object.assign(require(%q)(%s), {keepAliveTimeout: 0}).listen(%d, %q)`
	script := outliveClients + fmt.Sprintf(serve, module, options, addr.Port(), addr.Addr())
	p, err := Start(ctx, Spec{Program: "node", Args: []string{"-e", script}, Ready: Listening(addr), StopSignal: syscall.SIGKILL})
	if err != nil {
		return nil, err
	}
	return &Emulator{Process: p, Addr: addr, service: service}, nil
}

// Endpoint returns the URL to give to an AWS client.
func (e *Emulator) Endpoint() string { return "http://" + e.Addr.String() }

// Reset deletes every table or stream, and waits until they are gone.
func (e *Emulator) Reset(ctx context.Context) error {
	deleting := map[string]bool{} // A second deletion could take effect late, on a new table of the same name.
	return poll(ctx, func(ctx context.Context) error {
		list, err := e.call(ctx, "List"+e.service.resource+"s", map[string]string{})
		if err != nil {
			return permanentError{err}
		}
		names := slices.Concat(list.TableNames, list.StreamNames)
		if len(names) == 0 {
			return nil
		}
		for _, name := range names {
			if deleting[name] {
				continue
			}
			deleting[name] = true
			if _, err := e.call(ctx, "Delete"+e.service.resource, map[string]string{e.service.resource + "Name": name}); err != nil {
				return permanentError{err}
			}
		}
		return fmt.Errorf("still there: %s", names)
	})
}

type awsList struct{ TableNames, StreamNames []string }

// call sends a request without the SDK, which every test binary would otherwise have to link. The emulators check no signature.
func (e *Emulator) call(ctx context.Context, operation string, input map[string]string) (list awsList, err error) {
	body, err := json.Marshal(input)
	if err != nil {
		return list, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.Endpoint(), bytes.NewReader(body))
	if err != nil {
		return list, err
	}
	req.Close = true
	req.Header.Set("Content-Type", "application/x-amz-json-"+e.service.jsonVersion)
	req.Header.Set("X-Amz-Target", e.service.target+"."+operation)
	req.Header.Set("X-Amz-Date", "20260101T000000Z")
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test, SignedHeaders=host, Signature=0")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return list, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return list, fmt.Errorf("%s: %s: %s", operation, resp.Status, reply)
	}
	if err == nil && len(reply) > 0 {
		err = json.Unmarshal(reply, &list)
	}
	return list, err
}

// IsolateAWS gives this process and its children dummy credentials, and keeps AWS clients from
// reading real ones from files or from the instance metadata service.
func IsolateAWS() error {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_ACCESS_KEY_ID":           "test",
		"AWS_SECRET_ACCESS_KEY":       "test",
		"AWS_SESSION_TOKEN":           "",
		"AWS_PROFILE":                 "",
		"AWS_REGION":                  "us-east-1",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
