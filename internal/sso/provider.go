package sso

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

const (
	callTimeout    = 10 * time.Second
	maxAnswerBytes = 1 << 20
	// maxWaiting bounds the requests that wait for the provider, so one that hangs cannot fill the node.
	maxWaiting = 32

	// rediscoverAfter also bounds how long a key that the provider has withdrawn is trusted.
	rediscoverAfter     = time.Hour
	retryDiscoveryAfter = 2 * time.Second
)

var (
	errBusy      = errors.New("too many sign-ins are waiting for the provider")
	errStillDown = errors.New("discovery failed a moment ago")
)

// provider makes every call to the OpenID Connect provider.
type provider struct {
	config  Config
	client  *http.Client
	waiting *semaphore.Weighted // each request that waits for the provider holds one

	discovering singleflight.Group
	latest      atomic.Pointer[discovery]
}

// discovery is the outcome of reading the provider's configuration.
type discovery struct {
	found *endpoints // nil if it failed
	until time.Time
}

type endpoints struct {
	*oidc.Provider
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier // fetches the keys again when a token names one that it lacks
}

func newProvider(config Config) *provider {
	return &provider{config: config, waiting: semaphore.NewWeighted(maxWaiting), client: &http.Client{
		Timeout:   callTimeout,
		Transport: boundedTransport{},
		// A redirect could lead the secret, or the search for keys, to an address that nobody has checked.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// boundedTransport limits the size of answers, which go-oidc reads whole.
type boundedTransport struct{}

func (boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

// endpoints returns what discovery has found, and runs it first if that is missing or old.
func (p *provider) endpoints(ctx context.Context) (*endpoints, error) {
	if d := p.latest.Load(); d != nil && time.Now().Before(d.until) {
		if d.found == nil {
			return nil, errStillDown
		}
		return d.found, nil
	}
	if !p.waiting.TryAcquire(1) {
		return nil, errBusy
	}
	defer p.waiting.Release(1)
	found, err, _ := p.discovering.Do("", func() (any, error) {
		found, err := p.discover(context.WithoutCancel(ctx)) // others may be waiting for it too
		life := rediscoverAfter
		if err != nil {
			life, err = retryDiscoveryAfter, fmt.Errorf("discovery: %w", err)
		}
		p.latest.Store(&discovery{found, time.Now().Add(life)})
		return found, err
	})
	return found.(*endpoints), err
}

func (p *provider) discover(ctx context.Context) (*endpoints, error) {
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.config.Issuer)
	if err != nil {
		return nil, err
	}
	var document struct {
		Keys        string   `json:"jwks_uri"`
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := found.Claims(&document); err != nil {
		return nil, err
	}
	oauth := oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: found.Endpoint(),
		RedirectURL: p.config.BaseURL + CallbackPath, Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
	}
	addresses := []string{oauth.Endpoint.AuthURL, oauth.Endpoint.TokenURL, document.Keys}
	if userInfo := found.UserInfoEndpoint(); userInfo != "" {
		addresses = append(addresses, userInfo)
	}
	for _, address := range addresses {
		if !isProtected(address) {
			return nil, fmt.Errorf("the endpoint %q is not an https:// address", address)
		}
	}
	// Some providers send groups only for this scope, and others refuse a scope that they do not know.
	if needsClaim(p.config.Groups) && slices.Contains(document.Scopes, "groups") {
		oauth.Scopes = append(oauth.Scopes, "groups")
	}
	// Left to find out by itself, oauth2 would send a refused code a second time.
	oauth.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if slices.Contains(document.AuthMethods, "client_secret_post") && !slices.Contains(document.AuthMethods, "client_secret_basic") {
		oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return &endpoints{found, oauth, found.Verifier(&oidc.Config{ClientID: p.config.ClientID})}, nil
}

// CheckIssuer refuses what cannot be the address of a provider. Its error never quotes it, in case it holds a password.
func CheckIssuer(issuer string) error {
	u, err := url.Parse(issuer)
	if err != nil || !isProtected(issuer) || u.User != nil || u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "/.well-known/") {
		return errors.New("write the provider's https:// issuer, without a query and without /.well-known/…; http:// is only for loopback")
	}
	return nil
}

// isProtected reports whether nobody on the network can read or change what goes to address.
func isProtected(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}
