package webhook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// secretOverlap is how long a replaced secret still signs, so that the receiver can change over without refusing anything.
	secretOverlap = 24 * time.Hour
	// maxRetired is more than one, since someone who failed to copy a new secret replaces it again while the receiver has the first.
	maxRetired = 5
)

// secrets are a hook's signing keys. They are stored as they are, since signing needs them.
type secrets struct {
	Current []byte          `cbor:"1,keyasint"`
	Retired []retiredSecret `cbor:"2,keyasint,omitempty"` // oldest first
}

type retiredSecret struct {
	Key   []byte    `cbor:"1,keyasint"`
	Until time.Time `cbor:"2,keyasint"`
}

func (s *secrets) replace(now time.Time) {
	if s.Current != nil {
		s.Retired = append(s.Retired[max(0, len(s.Retired)-maxRetired+1):], retiredSecret{s.Current, now.Add(secretOverlap)})
	}
	s.Current = make([]byte, 32)
	rand.Read(s.Current)
}

// reveal returns the current secret as receivers' libraries take it.
func (s *secrets) reveal() string { return "whsec_" + base64.StdEncoding.EncodeToString(s.Current) }

// sign sets the headers of the Standard Webhooks specification.
func (s *secrets) sign(header http.Header, id string, body []byte, now time.Time) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	signature := func(key []byte) string {
		mac := hmac.New(sha256.New, key)
		_, _ = fmt.Fprintf(mac, "%s.%s.", id, timestamp)
		mac.Write(body)
		return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	signatures := []string{signature(s.Current)}
	for _, old := range s.Retired {
		if now.Before(old.Until) {
			signatures = append(signatures, signature(old.Key))
		}
	}
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	header.Set("Webhook-Signature", strings.Join(signatures, " "))
}
