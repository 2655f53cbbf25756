// Package digest makes secrets, and the hashes and IDs under which they are stored.
package digest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
)

// IDLength is how many hexadecimal digits of a [Sum] are its ID.
const IDLength = 16

// Sum is all that is stored of a key or token. They are random, so a fast hash is enough.
type Sum [sha256.Size]byte

// NewSecret returns 128 random bits as text that is safe in a URL.
func NewSecret() string { return strings.ToLower(rand.Text()) }

// Of returns the hash of text.
func Of(text string) Sum { return sha256.Sum256([]byte(text)) }

// Keyed returns the HMAC of text. Without the key, nobody can make it or check a guess at the text against it.
func Keyed(key []byte, text string) Sum {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return Sum(mac.Sum(nil))
}

func (s Sum) String() string { return hex.EncodeToString(s[:]) }

// ID names what was hashed in lists, and reveals nothing of use about a secret.
func (s Sum) ID() string { return hex.EncodeToString(s[:IDLength/2]) }

// Equal takes the same time wherever the two differ.
func (s Sum) Equal(other Sum) bool { return subtle.ConstantTimeCompare(s[:], other[:]) == 1 }

// IsID reports whether text has the form of a [Sum.ID].
func IsID(text string) bool {
	_, err := hex.DecodeString(text)
	return err == nil && len(text) == IDLength
}
