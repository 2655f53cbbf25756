package server

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/foundation/cidr"
)

// Client is who sent a request, as far as can be told.
type Client struct {
	Addr netip.Addr
	// Proxied is set when the peer is a trusted proxy, so that its headers can be believed.
	Proxied bool
	// Exempt is set for a private peer that is not a trusted proxy. It is usually an
	// undeclared one, and a limit on its address would fall on all its visitors together.
	Exempt bool
}

// Proxies is the networks whose forwarding headers count.
type Proxies cidr.Set

var private = append(cidr.Of("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7", "fe80::/10"), cidr.Loopback...)

// UnmarshalText reads the list of a setting.
func (p *Proxies) UnmarshalText(list []byte) error {
	set, err := cidr.Parse(string(list), private)
	*p = Proxies(set)
	return err
}

func (p Proxies) contains(addr netip.Addr) bool { return cidr.Set(p).Contains(addr) }

// peer describes the other end of a connection.
func (s *Server) peer(addr netip.Addr) Client {
	trusted := s.config.TrustedProxies.contains(addr)
	return Client{Addr: addr, Proxied: trusted, Exempt: !trusted && private.Contains(addr)}
}

func (s *Server) clientOf(ctx *fasthttp.RequestCtx) Client {
	client := connOf(ctx).peer
	switch header := &ctx.Request.Header; {
	case client.Proxied:
		client.Addr = s.firstUntrusted(client.Addr, header.PeekAll(s.config.ClientIPHeader))
	case client.Exempt && !s.warnedProxy.Load() && s.forwards(header) && !s.warnedProxy.Swap(true):
		// The peer may yet be a visitor, so its address stays out of the log.
		s.log.Warn("a private peer sends forwarding headers but is not a trusted proxy, so its visitors " +
			"count as one and unknown codes are not limited; name it in --trusted-proxies")
	}
	return client
}

func (s *Server) forwards(header *fasthttp.RequestHeader) bool {
	return slices.ContainsFunc(
		[]string{s.config.ClientIPHeader, fasthttp.HeaderXForwardedFor, fasthttp.HeaderForwarded, "X-Real-Ip"},
		func(name string) bool { return len(header.Peek(name)) > 0 })
}

// firstUntrusted walks back from a trusted peer through the hops that each proxy vouches for.
// Whatever lies left of the first untrusted hop is that hop's own claim.
func (s *Server) firstUntrusted(addr netip.Addr, lines [][]byte) netip.Addr {
	for _, line := range slices.Backward(lines) {
		for hops := unsafeString(line); hops != ""; {
			comma := strings.LastIndexByte(hops, ',')
			hop, ok := parseHop(strings.TrimSpace(hops[comma+1:]))
			if !ok {
				return addr
			}
			if addr = hop; !s.config.TrustedProxies.contains(addr) {
				return addr
			}
			hops = hops[:max(comma, 0)]
		}
	}
	return addr
}

// parseHop reads an address, to which some balancers add a port.
func parseHop(text string) (netip.Addr, bool) {
	addr, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone(""), addr.IsValid()
}
