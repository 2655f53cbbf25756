package domain

import (
	"net/netip"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// parseHost reads a host, also one that was pasted with a scheme or typed in Unicode.
func (d *Registry) parseHost(text string) (string, error) {
	const longestHost = 253 + len(":65535")
	address := strings.TrimSpace(text)
	if !strings.Contains(address, "://") {
		address = d.base.Scheme + "://" + address
	}
	base, err := ParseBaseURL(address)
	name, port := splitPort(base.Host)
	if err != nil || base.Path != "" || name == "" || len(base.Host) > longestHost || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") != "" {
		return "", fault.Field("domain", "A domain is a host name with no path, such as go.example.com.")
	}
	return name + port, nil
}

// ParseNewHost returns the host to register for text. It also refuses typing mistakes that are valid in a URL.
// Lookups do not, since an earlier release may have registered one.
func (d *Registry) ParseNewHost(text string) (string, error) {
	host, err := d.parseHost(text)
	if err != nil {
		return "", err
	}
	name, _ := splitPort(host)
	if addr, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		if addr.Is4() && !strings.Contains(text, name) {
			return "", fault.Field("domain", "A browser would read that as the address %s. Give a host name, such as go.example.com.", name)
		}
		return host, nil
	}
	const longestLabel = 63
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > longestLabel || strings.Trim(label, "-") != label {
			return "", fault.Field("domain", "Each part of a host name has 1 to %d characters, and neither starts nor ends with a hyphen.", longestLabel)
		}
	}
	return host, nil
}

// splitPort returns a host's name without any final dot, and its port with the colon.
func splitPort(host string) (name, port string) {
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		host, port = host[:i], host[i:]
	}
	return strings.TrimRight(host, "."), port
}
