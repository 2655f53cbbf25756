package click

import (
	"crypto/sha256"
	"net/netip"
	"strings"
	"sync"
)

const (
	maxAgentBytes   = 512 // what follows is ignored
	maxCachedAgents = 4096
)

// Agent is what a user agent string tells. A bot has no device, browser or system.
type Agent struct {
	Bot     bool
	Device  string // Desktop, Mobile, Tablet or TV; in lower case, one of link.Devices
	Browser string // in lower case, one of link.Browsers
	System  string // in lower case, one of link.Systems
}

// Classifier tells people from bots, and names their software. It is safe for concurrent use.
type Classifier struct {
	Networks *BotNetworks // optional; set it before the first use

	mu    sync.RWMutex
	cache map[string]*profile
}

// profile is all that is worked out once for a user agent.
type profile struct {
	agent   Agent
	preview bool
	digest  [16]byte // stands for the string in a visitor's hash
}

// NewClassifier returns a classifier with an empty cache.
func NewClassifier() *Classifier { return &Classifier{cache: map[string]*profile{}} }

// Classify describes a user agent. It allocates nothing for one that it saw lately.
func (c *Classifier) Classify(userAgent []byte) Agent { return c.profile(userAgent).agent }

// IsBot reports whether a visitor is a bot, by their user agent or by their network.
func (c *Classifier) IsBot(userAgent []byte, addr netip.Addr) bool {
	return c.Classify(userAgent).Bot || c.Networks.Contains(addr)
}

// IsPreview reports whether a user agent is that of a chat or a social network, fetching a link to show a card of it.
func (c *Classifier) IsPreview(userAgent []byte) bool { return c.profile(userAgent).preview }

func (c *Classifier) profile(userAgent []byte) *profile {
	userAgent = clip(userAgent, maxAgentBytes)
	c.mu.RLock()
	p := c.cache[string(userAgent)]
	c.mu.RUnlock()
	if p != nil {
		return p
	}

	text, sum := string(userAgent), sha256.Sum256(userAgent)
	p = &profile{agent: classify(text), digest: [16]byte(sum[:])}
	p.preview = p.agent.Bot && previewMarks.in(strings.ToLower(text))
	c.mu.Lock()
	defer c.mu.Unlock()
	remember(c.cache, maxCachedAgents, text, p)
	return p
}

// remember adds an entry to a bounded cache. A miss costs little, so emptying a full one is cheaper than tracking what is in use.
func remember[K comparable, V any](cache map[K]V, limit int, key K, value V) {
	if len(cache) >= limit {
		clear(cache)
	}
	cache[key] = value
}

func clip(b []byte, limit int) []byte { return b[:min(len(b), limit)] }
