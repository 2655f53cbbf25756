package history

import "time"

// A step is a place that a reader has reached in one of the two logs. Places without a matching event are steps
// too, so that the page's cursor moves on even while a filter matches nothing.
type step struct {
	at     time.Time
	cursor string
	event  func() (Event, error) // nil unless there is one here that the filter matches
}

// A reader returns the next steps of a log, and whether they are its last.
type reader func() (steps []step, last bool, err error)

// A source is one log, with the steps that were read from it and not yet merged.
type source struct {
	read  reader
	steps []step
	reads int
	ended bool // steps has all that is left
}

// fill reads until the source has a step or has ended. It reports false if it used up maxReads first.
func (s *source) fill() (_ bool, err error) {
	for ; len(s.steps) == 0 && !s.ended; s.reads++ {
		if s.reads == maxReads {
			return false, nil
		}
		if s.steps, s.ended, err = s.read(); err != nil {
			return false, err
		}
	}
	return true, nil
}

// merge adds the events of both logs to a page, newest first, until it has limit events or reaches from.
// It ends the page early if either log's next step is unknown, since that step could be the newer one.
func merge(links, entries *source, page Page, from time.Time, limit int) (Page, error) {
	for {
		for _, s := range []*source{links, entries} {
			if known, err := s.fill(); !known {
				return page, err
			}
		}
		newer := links
		if len(links.steps) == 0 || len(entries.steps) > 0 && entries.steps[0].at.After(links.steps[0].at) {
			newer = entries
		}
		if len(newer.steps) == 0 || newer.steps[0].at.Before(from) {
			page.Next = ""
			return page, nil
		}
		next := newer.steps[0]
		if next.event != nil {
			if len(page.Events) == limit || page.Bytes >= pageBytes {
				return page, nil
			}
			e, err := next.event()
			if err != nil {
				return Page{}, err
			}
			e.LoggedAt = next.at
			page.add(e)
		}
		page.Next, newer.steps = next.cursor, newer.steps[1:]
	}
}
