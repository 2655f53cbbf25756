package link

import "strings"

const maxUTMBytes = 255

// UTM holds the campaign parameters that are added to a link's targets on each visit.
type UTM struct {
	Source   string `json:"source,omitempty" cbor:"1,keyasint,omitempty"`
	Medium   string `json:"medium,omitempty" cbor:"2,keyasint,omitempty"`
	Campaign string `json:"campaign,omitempty" cbor:"3,keyasint,omitempty"`
	Term     string `json:"term,omitempty" cbor:"4,keyasint,omitempty"`
	Content  string `json:"content,omitempty" cbor:"5,keyasint,omitempty"`
}

// Parts returns the values of u. A parameter's name is "utm_" and that of its part.
func (u *UTM) Parts() []Part {
	return []Part{{"source", &u.Source}, {"medium", &u.Medium}, {"campaign", &u.Campaign}, {"term", &u.Term}, {"content", &u.Content}}
}

// normalize returns a copy of u, or nil if it is empty.
func (u *UTM) normalize() (_ *UTM, err error) {
	if u == nil {
		return nil, nil
	}
	values := *u
	for _, part := range values.Parts() {
		if *part.Text, err = normalizeText(part.Name, *part.Text, maxUTMBytes); err != nil {
			return nil, errInPart("utm", err)
		}
	}
	return unlessEmpty(values), nil
}

// addTo returns target with the parameters that it lacks. One without a host, as mailto: is, gets none.
func (u *UTM) addTo(target string) string {
	if u == nil {
		return target
	}
	base, query, fragment := splitURL(target)
	if !hasHost(base) {
		return target
	}
	var parameters []string
	for _, part := range u.Parts() {
		if *part.Text != "" {
			parameters = append(parameters, "utm_"+part.Name+"="+escapeValue(*part.Text))
		}
	}
	return base + mergeQueries(query, strings.Join(parameters, "&")) + fragment
}
