package webhook

import "github.com/shorthop/shorthop/internal/link"

// Type says what a delivery tells of. Each [link.EventType] is one too.
type Type string

// The types that are no link event.
const (
	LinkClicked   Type = "link.clicked"
	ReportCreated Type = "report.created" // of every team's links, so only for admins
	Test          Type = "webhook.test"   // sent on request, whatever the hook subscribes to
)

// Types returns those that a hook can subscribe to.
func Types() (types []Type) {
	for _, t := range link.EventTypes {
		types = append(types, Type(t))
	}
	return append(types, LinkClicked, ReportCreated)
}

// Names returns types as text.
func Names(types []Type) []string { return convert[string](types) }

// Named is the inverse of [Names]. It does not check that the types exist.
func Named(names []string) []Type { return convert[Type](names) }

func convert[To, From ~string](items []From) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = To(item)
	}
	return converted
}

// A topic is the types that come from one source. A hook has a queue for each topic, so that none holds up another.
type topic string

// The topics. Their names are stored.
const (
	eventTopic  topic = "events"
	clickTopic  topic = "clicks"
	reportTopic topic = "reports"
	testTopic   topic = "tests" // has no source; its queue only lists the latest tests
)

var topics = []topic{eventTopic, clickTopic, reportTopic, testTopic}

func (t Type) topic() topic {
	switch t {
	case LinkClicked:
		return clickTopic
	case ReportCreated:
		return reportTopic
	}
	return eventTopic
}
