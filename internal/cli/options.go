package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shorthop/shorthop/client"
)

// This file has all that the commands know of a link's options: their flags, and how they are printed.

// optionFlags are the options of a new link.
type optionFlags struct {
	Title          string    `help:"A title, for lists and search."`
	Tags           []string  `name:"tag" short:"t" help:"A tag. Repeat it, or separate tags with commas."`
	ExternalID     string    `placeholder:"ID" help:"Your own identifier for the link."`
	Starts         moment    `placeholder:"TIME" help:"When the link starts to work: a date, a time, or a span such as 2h."`
	Expires        moment    `short:"e" placeholder:"TIME" help:"When the link stops working: a date, a time, or a span such as 7d."`
	MaxClicks      int64     `placeholder:"N" help:"How many visits to allow."`
	ForwardQuery   bool      `help:"Add a visitor's query to the target's."`
	ForwardPath    bool      `help:"Add what follows the code to the target's path."`
	RedirectStatus int       `placeholder:"STATUS" help:"301, 302 (the default), 307 or 308."`
	Rules          ruleList  `placeholder:"JSON" help:"Other targets by place, software, language, network, query, time or weight."`
	Template       bool      `help:"Let {path} in a target stand for what follows the code."`
	Confirm        bool      `help:"Make every visitor press a button first, so that mail scanners do not count."`
	ExpiredURL     string    `placeholder:"URL" help:"Where to lead once the link has expired or is used up."`
	UTM            *utmFlag  `placeholder:"NAME=VALUE,..." help:"Values for every target, such as source=newsletter,medium=email. JSON works too."`
	Card           *cardFlag `placeholder:"JSON" help:"The title, description and image_url that link previews show."`
}

func (c *optionFlags) fill(l *client.NewLink) {
	l.Title, l.Tags, l.ExternalID = c.Title, c.Tags, c.ExternalID
	l.StartsAt, l.ExpiresAt, l.MaxClicks = c.Starts.Time, c.Expires.Time, c.MaxClicks
	l.ForwardQuery, l.ForwardPath, l.RedirectStatus = c.ForwardQuery, c.ForwardPath, c.RedirectStatus
	l.Rules, l.Template, l.Confirm, l.ExpiredURL = c.Rules, c.Template, c.Confirm, c.ExpiredURL
	l.UTM, l.Card = (*client.UTM)(c.UTM), (*client.Card)(c.Card)
}

// editFlags are the changes to a link. A flag that was not given is nil.
type editFlags struct {
	URL            *string   `help:"A new target."`
	Title          *string   `help:"A new title."`
	Tags           []string  `name:"tag" short:"t" help:"Replaces all tags. Repeat it, or separate tags with commas."`
	AddTags        []string  `name:"add-tag" placeholder:"TAG" help:"A tag to add to those that are there."`
	RemoveTags     []string  `name:"remove-tag" placeholder:"TAG" help:"A tag to take off."`
	ExternalID     *string   `placeholder:"ID" help:"Your own identifier for the link."`
	Starts         *moment   `placeholder:"TIME" help:"When the link starts to work: a date, a time, or a span such as 2h."`
	Expires        *moment   `short:"e" placeholder:"TIME" help:"When the link stops working: a date, a time, or a span such as 7d."`
	MaxClicks      *int64    `placeholder:"N" help:"How many visits to allow in all."`
	Password       *string   `help:"A password that visitors must enter, or - to read it from standard input."`
	ForwardQuery   *bool     `negatable:"" help:"Add a visitor's query to the target's."`
	ForwardPath    *bool     `negatable:"" help:"Add what follows the code to the target's path."`
	RedirectStatus *int      `placeholder:"STATUS" help:"301, 302, 307 or 308."`
	Rules          *ruleList `placeholder:"JSON" help:"Replaces all rules."`
	Template       *bool     `negatable:"" help:"Let {path} in a target stand for what follows the code."`
	Confirm        *bool     `negatable:"" help:"Make every visitor press a button first, so that mail scanners do not count."`
	ExpiredURL     *string   `placeholder:"URL" help:"Where to lead once the link has expired or is used up."`
	UTM            *utmFlag  `placeholder:"NAME=VALUE,..." help:"Replaces all UTM values, as in source=newsletter,medium=email. JSON works too."`
	Card           *cardFlag `placeholder:"JSON" help:"Replaces the title, description and image_url that link previews show."`
	Clear          []string  `placeholder:"FIELD" enum:"title,tags,external-id,starts,expires,max-clicks,password,redirect-status,rules,expired-url,utm,card" help:"Fields to empty: title, tags, external-id, starts, expires, max-clicks, password, redirect-status, rules, expired-url, utm or card."`
}

func (c *editFlags) patch() (client.LinkPatch, error) {
	fields := &changes{clear: c.Clear}
	patch := client.LinkPatch{
		URL:            change(fields, "url", c.URL),
		Title:          change(fields, "title", c.Title),
		Tags:           change(fields, "tags", given(c.Tags)),
		AddTags:        change(fields, "add-tag", given(c.AddTags)),
		RemoveTags:     change(fields, "remove-tag", given(c.RemoveTags)),
		ExternalID:     change(fields, "external-id", c.ExternalID),
		StartsAt:       change(fields, "starts", c.Starts.time()),
		ExpiresAt:      change(fields, "expires", c.Expires.time()),
		MaxClicks:      change(fields, "max-clicks", c.MaxClicks),
		Password:       change(fields, "password", c.Password),
		ForwardQuery:   change(fields, "forward-query", c.ForwardQuery),
		ForwardPath:    change(fields, "forward-path", c.ForwardPath),
		RedirectStatus: change(fields, "redirect-status", c.RedirectStatus),
		Rules:          change(fields, "rules", (*[]client.Rule)(c.Rules)),
		Template:       change(fields, "template", c.Template),
		Confirm:        change(fields, "confirm", c.Confirm),
		ExpiredURL:     change(fields, "expired-url", c.ExpiredURL),
		UTM:            change(fields, "utm", (*client.UTM)(c.UTM)),
		Card:           change(fields, "card", (*client.Card)(c.Card)),
	}
	return patch, fields.check()
}

// optionRows returns a label and a text for each option that affects a visit.
func optionRows(l client.Link) [][]string {
	rows := [][]string{
		{"Max clicks", when(l.MaxClicks > 0, strconv.FormatInt(l.MaxClicks, 10))},
		{"Clicks left", when(l.ClicksLeft != nil, formatCount(l.ClicksLeft))},
		{"Starts", formatTime(l.StartsAt)},
		{"Expires", formatTime(l.ExpiresAt)},
		{"Expired URL", l.ExpiredURL},
		{"Confirm", when(l.Confirm, "yes")},
		{"Password", when(l.HasPassword, "yes")},
		{"Forwards query", when(l.ForwardQuery, "yes")},
		{"Forwards path", when(l.ForwardPath, "yes")},
		{"Template", when(l.Template, "yes")},
		{"Redirect", strconv.Itoa(l.RedirectStatus)},
	}
	if u := l.UTM; u != nil {
		rows = append(rows, [][]string{
			{"UTM source", u.Source}, {"UTM medium", u.Medium}, {"UTM campaign", u.Campaign}, {"UTM term", u.Term}, {"UTM content", u.Content},
		}...)
	}
	if c := l.Card; c != nil {
		rows = append(rows, [][]string{{"Card title", c.Title}, {"Card description", c.Description}, {"Card image", c.ImageURL}}...)
	}
	for _, rule := range l.Rules {
		rows = append(rows, []string{"Rule", describeRule(rule)})
	}
	return rows
}

func describeRule(r client.Rule) string {
	var conditions []string
	for _, choices := range [][]string{r.Countries, r.Cities, r.Networks, r.Systems, r.Devices, r.Browsers, r.Languages} {
		if len(choices) > 0 {
			conditions = append(conditions, strings.Join(choices, "|"))
		}
	}
	for _, p := range r.Query {
		conditions = append(conditions, "?"+p.Name+when(p.Value != "", "="+p.Value))
	}
	if !r.After.IsZero() {
		conditions = append(conditions, "from "+formatTime(r.After))
	}
	if !r.Before.IsZero() {
		conditions = append(conditions, "until "+formatTime(r.Before))
	}
	if r.Weight > 0 {
		conditions = append(conditions, fmt.Sprintf("weight %d", r.Weight))
	}
	return when(r.Name != "", r.Name+": ") + strings.Join(conditions, " and ") + " -> " + r.URL
}
