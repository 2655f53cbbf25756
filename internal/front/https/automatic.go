package https

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/certmagic"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/metric"
)

// LetsEncrypt is the ACME directory of the default CA.
const LetsEncrypt = certmagic.LetsEncryptProductionCA

const (
	challengeProtocol = "acme-tls/1" // RFC 8737
	// certmagic holds a host's lock through its pauses between attempts, the first of which is a
	// minute. Ending the order of the start by then leaves the next attempt to the next visitor.
	firstOrderTimeout = time.Minute
	handshakeTimeout  = 10 * time.Second
)

var (
	errNotServed   = errors.New("not one of this server's domains")
	errNoChallenge = errors.New("no challenge is under way")
)

// AutomaticConfig says where certificates are ordered, and for what.
type AutomaticConfig struct {
	Domains   *domain.Registry
	Dir       string // for the account, the certificates and their keys
	Directory string // the CA's ACME directory
	Email     string
	Roots     *x509.CertPool // that vouch for the directory; the system's if nil

	HTTPS *net.TCPAddr // where the node listens with TLSConfig
	HTTP  *net.TCPAddr // where it listens with NewHop; nil if it does not
}

// Automatic orders a domain's certificate at its first handshake, and renews it at later ones.
type Automatic struct {
	config AutomaticConfig
	log    *slog.Logger
	cache  *certmagic.Cache
	magic  *certmagic.Config

	// orders is the context of every order that a handshake waits for. It outlives that visitor.
	orders     context.Context
	stopOrders context.CancelFunc
}

// NewAutomatic contacts nobody yet. Using it accepts the CA's terms. Close it in the end.
func NewAutomatic(config AutomaticConfig, log *slog.Logger) *Automatic {
	a := &Automatic{config: config, log: log}
	a.orders, a.stopOrders = context.WithCancel(context.Background())
	logger := newLibraryLogger(log)
	a.cache = certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert: func(certmagic.Certificate) (*certmagic.Config, error) { return a.magic, nil },
		Logger:           logger,
	})
	a.magic = certmagic.New(a.cache, certmagic.Config{
		Storage:  &certmagic.FileStorage{Path: config.Dir},
		OnDemand: &certmagic.OnDemandConfig{DecisionFunc: a.permit},
		OCSP:     certmagic.OCSPConfig{DisableStapling: true}, // the CA is then the only host contacted
		OnEvent:  a.announce,
		Logger:   logger,

		ShouldEmitFunc: func(event string) bool { return event == obtainedEvent },
	})
	a.magic.Issuers = nil // in place of the default, which ignores Directory
	if config.HTTP != nil {
		a.addIssuer(certmagic.ACMEIssuer{ListenHost: config.HTTP.IP.String(), AltHTTPPort: config.HTTP.Port, DisableTLSALPNChallenge: true})
	}
	a.addIssuer(certmagic.ACMEIssuer{ListenHost: config.HTTPS.IP.String(), AltTLSALPNPort: config.HTTPS.Port, DisableHTTPChallenge: true})
	return a
}

// addIssuer adds a kind of challenge. certmagic opens a listener of its own for one unless it finds
// the address taken, and an issuer has one host for both kinds. So each kind gets its own issuer.
func (a *Automatic) addIssuer(issuer certmagic.ACMEIssuer) {
	issuer.CA, issuer.Email, issuer.TrustedRoots = a.config.Directory, a.config.Email, a.config.Roots
	issuer.Agreed, issuer.DisableDistributedSolvers, issuer.Logger = true, true, a.magic.Logger
	a.magic.Issuers = append(a.magic.Issuers, certmagic.NewACMEIssuer(a.magic, issuer))
}

func (a *Automatic) TLSConfig() *tls.Config {
	return &tls.Config{GetCertificate: a.certificateFor, NextProtos: []string{http1, challengeProtocol}}
}

// Run orders the base URL's certificate if there is none, so that a mistake in DNS or in a firewall
// shows in the log at once. Such a mistake keeps away the visitor whose handshake would otherwise start the order.
func (a *Automatic) Run(ctx context.Context) {
	defer a.stopOrders()
	a.log.InfoContext(ctx, "automatic HTTPS is on, which accepts the CA's terms of service", "ca", a.config.Directory)
	first, cancel := context.WithTimeout(ctx, firstOrderTimeout)
	defer cancel()
	if err := a.magic.ObtainCertAsync(first, a.baseName()); err != nil && ctx.Err() == nil {
		if first.Err() != nil {
			err = errors.New("the CA gave none within a minute")
		}
		a.log.ErrorContext(ctx, "there is no certificate yet; check that the host's DNS leads here and that port 80 or 443 is open, "+
			"and the next HTTPS visit will order again", "host", a.baseName(), "error", err)
	}
	<-ctx.Done()
}

// Collect reads the stored certificates, since certmagic loads one only at its host's first handshake.
// It leaves out those that it cannot read.
func (a *Automatic) Collect(report metric.Report) {
	ctx, issuer := context.Background(), a.magic.Issuers[0].IssuerKey()
	folders, _ := a.magic.Storage.List(ctx, certmagic.StorageKeys.CertsPrefix(issuer), false) // absent before the first order
	for _, folder := range folders {
		host := path.Base(folder)
		chain, _ := a.magic.Storage.Load(ctx, certmagic.StorageKeys.SiteCert(issuer, host))
		block, _ := pem.Decode(chain)
		if block == nil || a.permit(ctx, host) != nil {
			continue
		}
		if leaf, err := x509.ParseCertificate(block.Bytes); err == nil {
			reportExpiry(report, host, leaf)
		}
	}
}

// Close ends the background work.
func (a *Automatic) Close() error {
	a.stopOrders()
	a.cache.Stop()
	return nil
}

func (a *Automatic) baseName() string { return hostname(a.config.Domains.Base().Host) }

func (a *Automatic) permit(_ context.Context, name string) error {
	if !a.config.Domains.HasName(name) || !Certifiable(name, a.config.Directory) {
		return errNotServed
	}
	return nil
}

// certificateFor turns strangers away before certmagic would read the disk or write a log line for them.
func (a *Automatic) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	named := *hello
	named.ServerName = cmp.Or(strings.ToLower(hello.ServerName), a.baseName()) // health checks often name no host
	if err := a.permit(a.orders, named.ServerName); err != nil {
		return nil, err
	}
	if slices.Contains(hello.SupportedProtos, challengeProtocol) {
		if _, pending := certmagic.GetACMEChallenge(named.ServerName); !pending {
			return nil, errNoChallenge
		}
	}
	start := time.Now()
	cert, err := a.magic.GetCertificateWithContext(a.orders, &named)
	if err == nil && time.Since(start) > time.Second {
		// The order has used up the time that the listener gave the client.
		err = hello.Conn.SetReadDeadline(time.Now().Add(handshakeTimeout))
	}
	return cert, err
}
