package link

import (
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/shorthop/shorthop/internal/foundation/cidr"
)

// Visitor is what rules can know about a visit.
type Visitor struct {
	Country        string // upper case; empty if unknown
	City           string // with its region and country; needed only if [Link.AsksForCity]
	System, Device string // in any case
	Browser        string // in any case
	Query          string // what follows the "?", still escaped
	At             time.Time
	AcceptLanguage string // the header as it came
	Addr           netip.Addr
	UserAgent      string
}

// Route returns where v goes, and the variant that statistics report, which is empty for a link
// without rules. The first rule whose conditions hold wins; else the weighted rules share out the
// visitors, and each visitor stays with one; else the target is l.URL.
func (l *Link) Route(v Visitor) (target, variant string) {
	if len(l.Rules) == 0 {
		return l.URL, ""
	}
	query := l.readQuery(v.Query)
	for i := range l.Rules {
		rule := &l.Rules[i]
		if rule.conditional() && rule.matches(&v, query) {
			return rule.URL, rule.Name
		}
	}
	if total := l.TotalWeight(); total > 0 {
		point := int(l.visitorHash(v) % uint64(total))
		for _, rule := range l.Rules {
			if point -= rule.Weight; point < 0 {
				return rule.URL, rule.Name
			}
		}
	}
	return l.URL, DefaultVariant
}

// TotalWeight returns the sum of the rules' weights. Unless that is 0, no visitor goes to the link's own URL.
func (d *Options) TotalWeight() (total int) {
	for i := range d.Rules {
		total += d.Rules[i].Weight
	}
	return total
}

// AsksForCity reports whether any rule needs the visitor's city, which is costly to look up.
func (l *Link) AsksForCity() bool {
	return slices.ContainsFunc(l.Rules, func(r Rule) bool { return len(r.Cities) > 0 })
}

// readQuery returns nil unless a rule needs the query.
func (l *Link) readQuery(text string) url.Values {
	if !slices.ContainsFunc(l.Rules, func(r Rule) bool { return len(r.Query) > 0 }) {
		return nil
	}
	query, _ := url.ParseQuery(text) // it keeps the parameters that it can read
	return query
}

func (r *Rule) matches(v *Visitor, query url.Values) bool {
	return allows(r.Countries, v.Country, strings.EqualFold) && allows(r.Cities, v.City, inCity) && allows(r.Networks, v.Addr, inNetwork) &&
		allows(r.Systems, v.System, strings.EqualFold) && allows(r.Devices, v.Device, strings.EqualFold) && allows(r.Browsers, v.Browser, strings.EqualFold) &&
		!v.At.Before(r.After) && (r.Before.IsZero() || v.At.Before(r.Before)) &&
		hasParameters(query, r.Query) && (len(r.Languages) == 0 || prefersLanguage(v.AcceptLanguage, r.Languages))
}

// allows reports whether a condition is absent, or any of its values fits what is known of the visitor.
func allows[T any](values []string, known T, fits func(T, string) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, func(value string) bool { return fits(known, value) })
}

// prefersLanguage looks only at the visitor's first choice, since most browsers list English somewhere.
func prefersLanguage(acceptLanguage string, languages []string) bool {
	first := firstChoice(acceptLanguage)
	return slices.ContainsFunc(languages, func(tag string) bool { return first == tag || strings.HasPrefix(first, tag+"-") })
}

// firstChoice reads the entries one by one, since the parser refuses a whole header for one tag that it does not know.
func firstChoice(acceptLanguage string) (tag string) {
	const longestHeader = 256 // bounds the parser's work; browsers list their first choice first
	if len(acceptLanguage) > longestHeader {
		acceptLanguage, _, _ = strings.Cut(acceptLanguage[:longestHeader], ",")
	}
	var best float32
	for entry := range strings.SplitSeq(acceptLanguage, ",") {
		if tags, weights, err := language.ParseAcceptLanguage(entry); err == nil && len(tags) > 0 && weights[0] > best {
			tag, best = strings.ToLower(tags[0].String()), weights[0]
		}
	}
	return tag
}

// visitorHash picks a visitor's weighted rule. It is the same for one visitor on every node, and independent from link to link.
func (l *Link) visitorHash(v Visitor) uint64 {
	addr := cidr.Subscriber(v.Addr).Addr()
	sum := sha256.Sum256([]byte(l.Key.String() + "\n" + addr.String() + "\n" + v.UserAgent))
	return binary.BigEndian.Uint64(sum[:])
}

// inCity reports whether a visitor's city has the name of the wanted one, and whatever else that gives.
func inCity(city, wanted string) bool {
	name, _, _ := strings.Cut(city, ", ")
	wantedName, places, narrowed := strings.Cut(wanted, ", ")
	if !strings.EqualFold(name, wantedName) {
		return false
	}
	known := strings.Split(city, ", ")
	return !narrowed || !slices.ContainsFunc(strings.Split(places, ", "), func(place string) bool { return !allows(known, place, strings.EqualFold) })
}

func inNetwork(addr netip.Addr, wanted string) bool {
	network, _ := netip.ParsePrefix(wanted) // one that is not valid contains nothing
	return network.Contains(addr.Unmap().WithZone(""))
}

// hasParameters reports whether a query has every name that is wanted, with one of the values wanted for it.
func hasParameters(query url.Values, wanted []Parameter) bool {
	met := map[string]bool{}
	for _, p := range wanted {
		met[p.Name] = met[p.Name] || query.Has(p.Name) && (p.Value == "" || slices.Contains(query[p.Name], p.Value))
	}
	return !slices.ContainsFunc(wanted, func(p Parameter) bool { return !met[p.Name] })
}

// UntilRulesChange returns d, or the time until the period of a rule starts or ends if that is less.
func (l *Link) UntilRulesChange(d time.Duration, now time.Time) time.Duration {
	for i := range l.Rules {
		for _, edge := range []time.Time{l.Rules[i].After, l.Rules[i].Before} {
			if edge.After(now) {
				d = min(d, edge.Sub(now))
			}
		}
	}
	return d
}
