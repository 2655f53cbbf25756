// Package valkey keeps the shared cache and the fleet's rate limits in Valkey or Redis:
// one server, a Sentinel group or a Cluster. Nothing in it has to survive.
package valkey

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	driver "github.com/valkey-io/valkey-go"

	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/job"
)

const (
	// format starts every key. Releases that differ in it keep apart, each with its own watermarks.
	format = "sh1:"

	minSecretBytes = 16
	redialInterval = time.Second
	bufferBytes    = 64 << 10
)

var (
	errNotConnected = errors.New("valkey has not been reached yet")
	// It leaves out the parser's own error, which would quote the password.
	errBadURL = errors.New("this is not a Valkey URL: write valkey://[USER:PASSWORD@]HOST[:PORT][/DB], or valkeys:// for TLS; " +
		"add ?addr=HOST:PORT for each further node of a Cluster, and ?master_set=NAME if the hosts are Sentinels")
)

// Client is a connection to Valkey, or the intent to have one.
type Client struct {
	options   driver.ClientOption
	secret    []byte
	prefix    string
	log       *slog.Logger
	connected atomic.Pointer[driver.Client]
}

// Open tries once to connect, and fails only for a wrong setting. [Client.Run] goes on trying.
//
// The secret must be the same on every node of one link store, and on no other. It hides the
// addresses in rate limits, and keeps fleets apart that share a server.
func Open(address string, secret []byte, log *slog.Logger) (*Client, error) {
	if len(secret) < minSecretBytes {
		return nil, fmt.Errorf("the secret for Valkey keys needs at least %d bytes", minSecretBytes)
	}
	options, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	c := &Client{options: options, secret: secret, log: log}
	c.prefix = format + c.hide("namespace")[:6] + ":"
	if err := c.connect(); wrongPassword(err) { // Run reports any other
		return nil, err
	}
	return c, nil
}

func wrongPassword(err error) bool {
	answer, ok := errors.AsType[*driver.ValkeyError](err)
	return ok && (strings.HasPrefix(answer.Error(), "WRONGPASS") || strings.HasPrefix(answer.Error(), "NOAUTH"))
}

func parseURL(address string) (driver.ClientOption, error) {
	options, err := driver.ParseURL(address)
	parsed, parseErr := url.Parse(address)
	if err != nil || parseErr != nil || parsed.Host == "" && parsed.Scheme != "unix" {
		return options, errBadURL
	}
	options.DisableRetry, options.DisableCache = true, true
	options.ReadBufferEachConn, options.WriteBufferEachConn = bufferBytes, bufferBytes
	options.Dialer.Timeout = cmp.Or(options.Dialer.Timeout, 2*time.Second)
	options.ConnWriteTimeout = cmp.Or(options.ConnWriteTimeout, 3*time.Second)
	options.ClusterOption.MaxMovedRedirections = 3
	if options.TLSConfig != nil && (len(options.InitAddress) > 1 || options.Sentinel.MasterSet != "") {
		options.TLSConfig.ServerName = "" // each host has its own
	}
	if sentinel := &options.Sentinel; sentinel.MasterSet != "" {
		sentinel.Dialer, sentinel.TLSConfig = options.Dialer, options.TLSConfig
		sentinel.Username, sentinel.Password = parsed.Query().Get("sentinel_username"), parsed.Query().Get("sentinel_password")
		sentinel.TopologyRefreshInterval = 5 * time.Second // in case the news of a failover is lost
	}
	return options, nil
}

// Run makes the first connection if Open could not. From then on the driver reconnects by itself.
func (c *Client) Run(ctx context.Context) {
	job.Every(ctx, c.log, "connect to Valkey", redialInterval, func(context.Context) error { return c.connect() })
}

func (c *Client) connect() error {
	if c.connected.Load() != nil {
		return nil
	}
	client, err := driver.NewClient(c.options)
	if err != nil {
		return fmt.Errorf("connecting to Valkey: %w", err)
	}
	c.connected.Store(&client)
	return nil
}

// Close ends the connections. Run must have returned.
func (c *Client) Close() error {
	if client := c.connected.Load(); client != nil {
		(*client).Close()
	}
	return nil
}

func (c *Client) driver() (driver.Client, error) {
	if client := c.connected.Load(); client != nil {
		return *client, nil
	}
	return nil, errNotConnected
}

// hide returns a name for text that cannot be traced back to it without the secret.
func (c *Client) hide(text string) string {
	sum := digest.Keyed(c.secret, text)
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}
