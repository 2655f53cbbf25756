package e2e

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/testenv"
)

// publicPorts stand for a machine's ports 80 and 443, to which every name leads.
type publicPorts struct {
	t           *testing.T
	http, https netip.AddrPort
	roots       *x509.CertPool // those that visitors trust
}

func newPublicPorts(t *testing.T) *publicPorts {
	return &publicPorts{t: t, http: testenv.FreeAddr(t), https: testenv.FreeAddr(t)}
}

// start runs a node for https://sho.example. Later flags win.
func (p *publicPorts) start(flags ...string) *node {
	p.t.Helper()
	return startNode(p.t, settings{
		flags: append([]string{"--base-url=https://sho.example", "--log-level=debug", "--http-listen=" + p.http.String(), "--https-listen=" + p.https.String()}, flags...),
		// Only loopback is reached without the proxy, so no bug can take a test to a public CA.
		env: []string{"HTTPS_PROXY=http://" + testenv.FreeAddr(p.t).String(), "NO_PROXY=", "no_proxy="},
	})
}

func (p *publicPorts) startAutomatic(spec testenv.PebbleSpec, flags ...string) (*node, *testenv.PebbleCA) {
	p.t.Helper()
	spec.HTTPPort, spec.HTTPSPort = p.http.Port(), p.https.Port()
	ca := testenv.Pebble(p.t, spec)
	p.roots = ca.Roots
	return p.start(append(flags, "--https-auto", "--acme-directory="+ca.Directory, "--acme-roots="+ca.DirectoryRoots)...), ca
}

// visitorIP sets visitors apart from servers in a log, where the system has more than one loopback address.
var visitorIP = net.IPv4(127, 0, 0, 77)

func (p *publicPorts) dial(ctx context.Context, _, address string) (net.Conn, error) {
	var dialer net.Dialer
	if runtime.GOOS == "linux" {
		dialer.LocalAddr = &net.TCPAddr{IP: visitorIP}
	}
	if strings.HasSuffix(address, ":80") {
		return dialer.DialContext(ctx, "tcp", p.http.String())
	}
	return dialer.DialContext(ctx, "tcp", p.https.String())
}

func (p *publicPorts) client() *http.Client {
	return &http.Client{
		CheckRedirect: httpClient.CheckRedirect,
		Transport:     &http.Transport{DialContext: p.dial, TLSClientConfig: &tls.Config{RootCAs: p.roots}, DisableKeepAlives: true},
		Timeout:       time.Minute,
	}
}

func (p *publicPorts) want(url string, status int, location string) {
	p.t.Helper()
	resp, err := p.client().Get(url)
	must(p.t, err)
	must(p.t, resp.Body.Close())
	if got := resp.Header.Get("Location"); resp.StatusCode != status || got != location {
		p.t.Errorf("%s gave %d to %q; want %d to %q", url, resp.StatusCode, got, status, location)
	}
}

// handshake offers what a browser does, and checks the certificate unless config says otherwise.
func (p *publicPorts) handshake(config *tls.Config) (tls.ConnectionState, error) {
	raw, err := p.dial(p.t.Context(), "tcp", "")
	if err != nil {
		return tls.ConnectionState{}, err
	}
	defer raw.Close()
	config.RootCAs, config.NextProtos = p.roots, []string{"h2", "http/1.1"}
	conn := tls.Client(raw, config)
	err = conn.HandshakeContext(p.t.Context())
	return conn.ConnectionState(), err
}

func (p *publicPorts) certificateOf(host string) *x509.Certificate {
	p.t.Helper()
	state, err := p.handshake(&tls.Config{ServerName: host})
	must(p.t, err)
	if state.NegotiatedProtocol != "http/1.1" {
		p.t.Errorf("the server chose the protocol %q", state.NegotiatedProtocol)
	}
	return state.PeerCertificates[0]
}

func startWithCertificate(t *testing.T, flags ...string) (*publicPorts, *node) {
	t.Helper()
	p, cert := newPublicPorts(t), testenv.NewCertificate(t, "sho.example")
	p.roots = testenv.Trusting(cert)
	return p, p.start(append(flags, "--https-cert="+cert.CertFile, "--https-key="+cert.KeyFile)...)
}

func addDomain(t *testing.T, api *client.Client, host string) {
	t.Helper()
	_, err := api.CreateDomain(t.Context(), client.NewDomain{Host: host})
	must(t, err)
}

func wantNoVisitorAddress(t *testing.T, n *node) {
	t.Helper()
	if strings.Contains(n.logs(), visitorIP.String()) {
		t.Error("the log holds a visitor's address")
	}
}

func TestTheQuerySurvivesEveryHopFromPlainHTTP(t *testing.T) {
	t.Parallel()
	p, n := startWithCertificate(t)
	api, err := client.New("https://sho.example", adminKey, client.WithHTTPClient(p.client()))
	must(t, err)
	_, err = api.CreateLink(t.Context(), client.NewLink{URL: "https://example.com/page", Alias: "abc", ForwardQuery: true})
	must(t, err)

	p.want("http://sho.example/abc?x=1", http.StatusMovedPermanently, "https://sho.example/abc?x=1")
	p.want("https://sho.example/abc?x=1", http.StatusFound, "https://example.com/page?x=1")

	p.want("http://sho.example/-/healthz", http.StatusOK, "")
	p.want("http://sho.example/-/readyz", http.StatusOK, "")
	p.want("http://sho.example/.well-known/acme-challenge/unknown", http.StatusNotFound, "")
	shorthop(t, nil, "healthcheck", n.url())
	n.stop()
}

func TestHSTSIsSentOnRequestAndNeverByTheHop(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{"0": "", "365d": "max-age=31536000"} {
		p, n := startWithCertificate(t, "--hsts="+setting)
		_, err := n.api().CreateLink(t.Context(), client.NewLink{URL: target, Alias: "abc"})
		must(t, err)
		for _, path := range []string{"/abc", "/unknown", "/-/sign-in", "/api/v1/me"} {
			for scheme, want := range map[string]string{"https": want, "http": ""} {
				resp, err := p.client().Get(scheme + "://sho.example" + path)
				must(t, err)
				must(t, resp.Body.Close())
				if got := resp.Header.Get("Strict-Transport-Security"); got != want {
					t.Errorf("with --hsts=%s, %s over %s has %q; want %q", setting, path, scheme, got, want)
				}
			}
		}
	}
}

func wantExpiryMetric(t *testing.T, metrics netip.AddrPort, label string, cert *x509.Certificate) {
	t.Helper()
	resp, err := httpClient.Get("http://" + metrics.String() + "/metrics")
	must(t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	must(t, err)
	want := fmt.Sprintf("shorthop_certificate_expiry_timestamp_seconds{certificate=%q} %g\n", label, float64(cert.NotAfter.Unix()))
	if !strings.Contains(string(page), want) {
		t.Errorf("the metrics lack %s", want)
	}
}

func TestTheHopKeepsPathAndQueryByteForByte(t *testing.T) {
	t.Parallel()
	for _, base := range []string{"", "/s"} {
		p, n := startWithCertificate(t, "--base-url=https://sho.example"+base)
		n.basePath = base
		addDomain(t, n.api(), "go.example")
		want := func(method, target, host string, status int, location string) {
			t.Helper()
			conn, err := net.Dial("tcp", p.http.String()) // a client library would tidy the target
			must(t, err)
			defer conn.Close()
			_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %s\r\nContent-Length: 0\r\n\r\n", method, target, host)
			must(t, err)
			resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
			must(t, err)
			if got := resp.Header.Get("Location"); resp.StatusCode != status || got != location {
				t.Errorf("%s %s on %s gave %d to %q; want %d to %q", method, target, host, resp.StatusCode, got, status, location)
			}
		}

		for _, path := range []string{
			"/", "/?a", "/abc?", "/abc+", "/a%2Fb/%2e%2E/../c//d?b=2&a=1&a=%zz+%20;&&", "/100%", "/café?q=é|[]",
			"//other.example/x", "/abc?to=https://other.example//?x", "/api/v1/links?tag=a%2Cb", "/-/a%2fb?x=%", "/yourls-api.php?action=stats",
		} {
			want("GET", base+path, "sho.example", 301, "https://sho.example"+base+path)
			want("POST", base+path, "sho.example", 308, "https://sho.example"+base+path)
		}
		target := base + "/a%2Fb?x=%41"
		want("GET", target, "GO.example:80", 301, "https://go.example"+target)
		want("GET", target, "stranger.example", 301, "https://sho.example"+target)
		want("GET", "http://go.example"+target, "go.example", 301, "https://go.example"+target)
	}
}

func TestCertificateFilesAreChosenByNameAndReloaded(t *testing.T) {
	t.Parallel()
	first, renewed, other := testenv.NewCertificate(t, "sho.example"), testenv.NewCertificate(t, "sho.example"), testenv.NewCertificate(t, "go.example")
	p := newPublicPorts(t)
	p.roots = testenv.Trusting(first, renewed, other)
	must(t, os.Chmod(other.KeyFile, 0o644))
	metrics := testenv.FreeAddr(t)
	n := p.start("--metrics-listen="+metrics.String(), "--https-cert="+first.CertFile, "--https-key="+first.KeyFile, "--https-cert="+other.CertFile, "--https-key="+other.KeyFile)
	if !p.certificateOf("go.example").Equal(other.Leaf) {
		t.Error("the second host did not get its own certificate")
	}
	if warnings := strings.Count(n.logs(), "lets every user read it"); warnings != 1 {
		t.Errorf("%d warnings for the one key that all can read", warnings)
	}

	must(t, os.Rename(renewed.CertFile, first.CertFile))
	testenv.Eventually(t, "a warning that the key does not fit", func() bool { return strings.Contains(n.logs(), "does not match") })
	if !p.certificateOf("sho.example").Equal(first.Leaf) {
		t.Error("half a renewal replaced the certificate")
	}
	must(t, os.Rename(renewed.KeyFile, first.KeyFile))
	testenv.Eventually(t, "the renewed certificate", func() bool { return p.certificateOf("sho.example").Equal(renewed.Leaf) })
	wantExpiryMetric(t, metrics, first.CertFile, renewed.Leaf)
	wantExpiryMetric(t, metrics, other.CertFile, other.Leaf)
}

func TestAutomaticHTTPSOrdersOnlyForTheServersOwnDomains(t *testing.T) {
	p := newPublicPorts(t)
	metrics := testenv.FreeAddr(t)
	n, ca := p.startAutomatic(testenv.PebbleSpec{}, "--metrics-listen="+metrics.String())
	orders := func() int { return strings.Count(ca.Stdout(), "POST /order-plz") }
	testenv.Eventually(t, "a certificate before any visit", func() bool { return strings.Contains(n.logs(), "obtained a certificate") })
	base := p.certificateOf("sho.example")

	for _, host := range []string{"go.example", "www.sho.example", "*.example"} {
		if _, err := p.handshake(&tls.Config{ServerName: host, InsecureSkipVerify: true}); err == nil {
			t.Errorf("%s got a certificate", host)
		}
	}
	if nameless, err := p.handshake(&tls.Config{InsecureSkipVerify: true}); err != nil || !nameless.PeerCertificates[0].Equal(base) {
		t.Errorf("a client that names no host did not get the base URL's certificate: %v", err)
	}
	if got := orders(); got != 1 {
		t.Errorf("%d orders for one domain", got)
	}

	addDomain(t, n.api(), "go.example")
	made, err := n.api().CreateLink(t.Context(), client.NewLink{URL: target, Domain: "go.example"})
	must(t, err)
	p.want(made.ShortURL, http.StatusFound, target)
	if !strings.Contains(ca.Stdout(), "validate w/ HTTP") {
		t.Error("the plain HTTP port answered no challenge")
	}

	n.restart()
	wantExpiryMetric(t, metrics, "sho.example", base) // before any handshake
	p.want(made.ShortURL, http.StatusFound, target)
	if !p.certificateOf("SHO.example").Equal(base) || orders() != 2 {
		t.Errorf("a restart did not keep the certificates: %d orders for two domains", orders())
	}
	n.stop()
	wantNoVisitorAddress(t, n)
	wantPrivateKeys(t, filepath.Join(n.dataDir, "https"), 3) // the account's too
}

func wantPrivateKeys(t *testing.T, dir string, want int) {
	t.Helper()
	keys := 0
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		if filepath.Ext(path) == ".key" {
			keys++
		}
		return err
	}))
	if keys != want {
		t.Errorf("%s holds %d keys; want %d", dir, keys, want)
	}
}

func TestAutomaticHTTPSOrdersAndRenewsOnPort443Alone(t *testing.T) {
	p := newPublicPorts(t)
	// So short a life is due for renewal from its start.
	n, _ := p.startAutomatic(testenv.PebbleSpec{Lifetime: 5 * time.Minute}, "--http-listen=none")
	first := p.certificateOf("sho.example")
	testenv.Eventually(t, "a renewed certificate", func() bool { return !p.certificateOf("sho.example").Equal(first) })
	n.stop()
	wantNoVisitorAddress(t, n)
}

func TestARefusedOrderIsLoggedAndHoldsUpNeitherOtherDomainsNorAStop(t *testing.T) {
	p := newPublicPorts(t)
	n, _ := p.startAutomatic(testenv.PebbleSpec{Refuses: []string{"refused.example"}})
	addDomain(t, n.api(), "refused.example")
	ended := make(chan error, 1)
	go func() {
		_, err := p.handshake(&tls.Config{ServerName: "refused.example", InsecureSkipVerify: true})
		ended <- err
	}()
	testenv.Eventually(t, "the CA's reason in the log", func() bool { return strings.Contains(n.logs(), "rejectedIdentifier") })
	p.certificateOf("sho.example")
	n.stop() // which fails if the drain runs out of time
	if <-ended == nil {
		t.Error("the refused domain got a certificate")
	}
	wantNoVisitorAddress(t, n)
}
