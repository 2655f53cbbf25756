// Package cidr reads the lists of networks that settings give.
package cidr

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Set is some networks.
type Set []netip.Prefix

// Loopback is the machine itself.
var Loopback = Of("127.0.0.0/8", "::1/128")

// Of returns the set of these CIDRs, and panics if one is malformed.
func Of(cidrs ...string) (set Set) {
	for _, text := range cidrs {
		set = append(set, netip.MustParsePrefix(text))
	}
	return set
}

// Parse reads a comma-separated list of CIDRs, addresses and the words "loopback", "private" and "none".
// What is private depends on the setting, so the caller says.
func Parse(list string, private Set) (set Set, _ error) {
	for item := range strings.SplitSeq(list, ",") {
		switch item = strings.TrimSpace(item); item {
		case "", "none":
		case "loopback":
			set = append(set, Loopback...)
		case "private":
			set = append(set, private...)
		default:
			network, err := ParseNetwork(item)
			if err != nil {
				return nil, fmt.Errorf("%q is not a network: write a CIDR such as 10.0.0.0/8, an address, loopback, private or none", item)
			}
			set = append(set, network)
		}
	}
	return set, nil
}

// ParseNetwork reads a CIDR, or an address as the network of that address alone.
func ParseNetwork(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Unmap().Prefix(addr.Unmap().BitLen())
	}
	return netip.ParsePrefix(text)
}

// Contains reports whether addr is in one of the networks.
func (s Set) Contains(addr netip.Addr) bool {
	return slices.ContainsFunc(s, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// Subscriber returns the network that stands for one client: an IPv4 address alone, or the /64 of an IPv6 address,
// since a subscriber gets all of that and its devices keep changing the rest. It is zero for the zero address.
func Subscriber(addr netip.Addr) netip.Prefix {
	addr = addr.Unmap()
	network, _ := addr.Prefix(min(addr.BitLen(), 64)) // fails only for a length that the address cannot have
	return network
}
