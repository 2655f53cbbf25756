package link

import (
	"bytes"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/shorthop/shorthop/internal/foundation/textfold"
)

const (
	// Long targets are mostly tracking parameters. These bound what one link adds to an index.
	maxIndexedWords = 256
	maxWordRunes    = 32

	maxSearchWords = 32
	punycodePrefix = "xn--"
)

// searchText returns all by which a search finds l, folded, with a field on each line.
// Indexes hold its words, so a change to it needs the links indexed again: see [Store.Reindex].
func (l *Link) searchText() string {
	fields := append(make([]string, 0, 8), l.Key.Code, l.ExternalID, l.Title)
	fields = append(append(fields, l.Tags...), readable(l.URL))
	for i := range l.Rules {
		fields = append(fields, readable(l.Rules[i].URL))
	}
	return textfold.String(strings.Join(fields, "\n"))
}

// Words returns the distinct words under which an index files l.
func (l *Link) Words() []string { return splitWords(l.searchText(), maxIndexedWords, maxWordRunes) }

// cutEscape matches the end of a search whose last percent escape is only half there.
var cutEscape = regexp.MustCompile(`%[[:xdigit:]]$`)

// SearchWords returns the parts of a search that a link's text must all contain. Those are its words.
// A search that has none, such as an emoji or "www", is taken as it is.
func SearchWords(search string) []string {
	words := splitWords(textfold.String(unescaped(cutEscape.ReplaceAllString(search, ""))), maxSearchWords, maxSearchBytes)
	if len(words) == 0 {
		words = strings.Fields(textfold.String(search))
	}
	return words[:min(len(words), maxSearchWords)]
}

// WordStarts returns those of a search's words that an index can look up, as the starts of a link's [Link.Words].
func WordStarts(words []string) []string {
	return splitWords(strings.Join(words, " "), len(words), maxWordRunes)
}

// splitWords returns the first distinct runs of letters and digits in text, each cut to a length.
// It leaves out what nearly every target starts with.
func splitWords(text string, maxWords, maxRunes int) []string {
	words := make([]string, 0, 16) // enough for most links
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) }) {
		if len(word) > maxRunes {
			runes := []rune(word)
			word = string(runes[:min(len(runes), maxRunes)])
		}
		if word == "http" || word == "https" || word == "www" || slices.Contains(words, word) {
			continue
		}
		if words = append(words, word); len(words) == maxWords {
			break
		}
	}
	return words
}

// isWordRune includes marks, without which most Indic words could not be spelled.
func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// readable returns a target as a person would type it, without percent escapes and
// with its host in Unicode too, so that a search for "bücher" finds it.
func readable(target string) string { return unicodeHost(target) + unescaped(target) }

// unicodeHost returns the host of a target and a space, if the target has punycode.
func unicodeHost(target string) string {
	if !strings.Contains(target, punycodePrefix) {
		return ""
	}
	u, err := url.Parse(target)
	if err != nil {
		return ""
	}
	host, _ := idna.ToUnicode(u.Hostname()) // what fails to convert comes back as it was
	return host + " "
}

// unescaped returns text with its percent escapes decoded. Those that spell no UTF-8 become a space.
func unescaped(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return strings.ToValidUTF8(string(appendUnescaped(nil, []byte(text))), " ")
}

// appendUnescaped leaves a percent sign that starts no escape as it is. [url.PathUnescape] would refuse the whole text.
func appendUnescaped(plain, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte("%"))
		plain, text = append(plain, before...), after
		if !found {
			return plain
		}
		var decoded [1]byte
		if n, _ := hex.Decode(decoded[:], text[:min(len(text), 2)]); n == 1 {
			plain, text = append(plain, decoded[0]), text[2:]
		} else {
			plain = append(plain, '%')
		}
	}
}
