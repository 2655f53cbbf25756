package app

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/front/https"
)

const (
	// These repeat the defaults in the tags of Settings.
	defaultHTTPSListen = ":443"
	defaultHTTPListen  = ":80"

	noListener = "none"
)

func (s *Settings) servesHTTPS() bool { return s.HTTPSAuto || len(s.HTTPSCert)+len(s.HTTPSKey) > 0 }

func (s *Settings) acmeDirectory() string { return cmp.Or(s.ACMEDirectory, https.LetsEncrypt) }

// checkHTTPS refuses what cannot work, and what would do nothing although the operator believes that HTTPS is on.
func (s *Settings) checkHTTPS() error {
	const turnOn = "HTTPS is off; turn it on with --https-auto, or with --https-cert and --https-key"
	base, _ := domain.ParseBaseURL(s.BaseURL)
	isPEM := func(path string) bool { return strings.Contains(path, "-----BEGIN") }
	switch on := s.servesHTTPS(); {
	case s.HSTS != 0 && base.Scheme != "https":
		return errors.New("--hsts: browsers heed it only over HTTPS, so set --base-url to the public https:// address")
	case !s.HTTPSAuto && s.ACMEDirectory+s.ACMEEmail+s.ACMERoots != "":
		return errors.New("--acme-directory, --acme-email and --acme-roots: they do nothing without --https-auto")
	case !on && s.HTTPSListen != "" && s.HTTPSListen != defaultHTTPSListen:
		return errors.New("--https-listen: " + turnOn)
	case !on && s.HTTPListen != "" && s.HTTPListen != defaultHTTPListen:
		return errors.New("--http-listen: it only leads to HTTPS, and --listen serves plain HTTP. " + turnOn)
	case !on:
		return nil
	case s.HTTPSAuto && len(s.HTTPSCert)+len(s.HTTPSKey) > 0:
		return errors.New("--https-auto: choose between it and --https-cert with --https-key")
	case len(s.HTTPSCert) != len(s.HTTPSKey):
		return errors.New("--https-cert and --https-key: give one key for each certificate, in the same order")
	case slices.ContainsFunc(slices.Concat(s.HTTPSCert, s.HTTPSKey), isPEM): // the error of opening it would print the key
		return errors.New("--https-cert and --https-key: write the paths of the files, not their contents")
	case base.Scheme != "https":
		return errors.New("--base-url: to serve HTTPS, set it to the public https:// address, such as https://sho.example")
	case s.HTTPSAuto:
		return s.checkACME(base)
	}
	return nil
}

func (s *Settings) checkACME(base domain.BaseURL) error {
	if directory, err := url.Parse(s.acmeDirectory()); err != nil || directory.Scheme != "https" || directory.Host == "" {
		return errors.New("--acme-directory: write the https:// address of a CA's ACME directory")
	}
	if address, err := mail.ParseAddress(s.ACMEEmail); s.ACMEEmail != "" && (err != nil || address.Address != s.ACMEEmail) {
		return fmt.Errorf("--acme-email: %q is not an email address", s.ACMEEmail)
	}
	if !https.Certifiable(base.Host, s.acmeDirectory()) {
		return fmt.Errorf("--base-url: --https-auto cannot get a certificate for %s; use a public DNS name, or --https-cert and --https-key", base.Host)
	}
	return nil
}
