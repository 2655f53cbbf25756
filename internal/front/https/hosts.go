package https

import (
	"net"
	"net/url"

	"github.com/caddyserver/certmagic"
)

// hostname returns host without its port, which no certificate names.
func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }

// Certifiable reports whether a certificate can be ordered for host from the CA at directory.
func Certifiable(host, directory string) bool {
	name := hostname(host)
	if directory == LetsEncrypt && !certmagic.SubjectQualifiesForPublicCert(name) {
		return false
	}
	return certmagic.SubjectQualifiesForCert(name) && net.ParseIP(name) == nil
}
