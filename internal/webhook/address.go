package webhook

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/shorthop/shorthop/internal/foundation/cidr"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
)

const maxURLBytes = 2048

var (
	errAddress   = errors.New("the address is not public")
	errURL       = fault.Field("url", "Give a whole http or https URL of at most %d bytes, such as https://example.com/hook.", maxURLBytes)
	errNotPublic = fault.New(fault.Refused, "address_not_public",
		"This address is not public. Whoever runs this server can allow it with --webhook-allow.").In("url")
)

var (
	private = cidr.Of("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")

	// globalIPv6 is all that IANA has released for unicast on the internet.
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// special is the rest of what does not lead to a host on the internet. 2001::/23 has Teredo,
	// and 2002::/16 is 6to4: both are tunnels to any IPv4 address.
	special = slices.Concat(private, cidr.Loopback, cidr.Of(
		"0.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
		"198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	))
	// nat64 is how a network with only IPv6 reaches IPv4, whose address is in the last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")

	// metadata is where clouds hand out a machine's credentials. Some lie in networks that operators allow, and one looks public.
	metadata = cidr.Of("169.254.169.254/32", "169.254.170.2/32", "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32", "fd20:ce::254/128")
)

// Allowed is the networks that hooks may call though they are not public.
type Allowed cidr.Set

// UnmarshalText reads the list of a setting.
func (a *Allowed) UnmarshalText(list []byte) error {
	set, err := cidr.Parse(string(list), private)
	*a = Allowed(set)
	return err
}

// permits reports whether a hook may call addr.
func (a Allowed) permits(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if metadata.Contains(addr) {
		return false
	}
	public := (addr.Is4() || globalIPv6.Contains(addr)) && !special.Contains(addr)
	return public || cidr.Set(a).Contains(addr)
}

// control is for a [net.Dialer], which calls it with each address just before it connects.
// A check of the name would not do, since a name can resolve differently the second time.
func (a Allowed) control(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !a.permits(to.Addr()) {
		return errAddress
	}
	return nil
}

// parseURL returns a hook's URL in its normal form. It refuses an address that can be seen not to be
// permitted, as a courtesy: it resolves no name, and the check that counts is control.
func (a Allowed) parseURL(text string) (string, error) {
	normal, err := weburl.ParseTarget(text, weburl.Schemes{})
	if err != nil {
		return "", errURL
	}
	parsed, err := url.Parse(normal)
	if err != nil || len(normal) > maxURLBytes {
		return "", errURL
	}
	host := strings.TrimSuffix(parsed.Hostname(), ".")
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if addr, err := netip.ParseAddr(host); err == nil && !a.permits(addr) {
		return "", errNotPublic
	}
	return normal, nil
}
