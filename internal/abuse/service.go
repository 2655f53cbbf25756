package abuse

import (
	"strings"
	"unicode/utf8"

	"github.com/shorthop/shorthop/internal/audit"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/link"
)

const maxReasonBytes = 1000

// Config is what a [Service] works with. Store and Records are those of Links.
type Config struct {
	Links     *link.Service
	Store     link.Store // only read; every change goes through Links
	Records   record.Store
	Domains   *domain.Registry
	Blocklist *Blocklist
	Limiter   limit.Limiter
}

// Service lets admins block targets and take links down, and anyone report one.
type Service struct {
	links         *link.Service
	store         link.Store
	domains       *domain.Registry
	blocklist     *Blocklist
	limiter       limit.Limiter
	blocks        record.Table[Block]
	reports       record.Table[Report]
	progress      record.Table[progress]
	checkpoints   record.Table[checkpoint]
	bulkTakedowns record.Table[struct{}]

	reportCount *record.Memo[struct{}, int] // since counting reads every report
}

// NewService returns a Service.
func NewService(c Config) *Service {
	return &Service{
		links: c.Links, store: c.Store, domains: c.Domains, blocklist: c.Blocklist, limiter: c.Limiter,
		blocks:        audit.Table(c.Records, blockBucket, describeBlock),
		reports:       record.NewTable[Report](c.Records, reportBucket),
		progress:      record.NewTable[progress](c.Records, ProgressBucket),
		checkpoints:   record.NewTable[checkpoint](c.Records, ProgressBucket),
		bulkTakedowns: record.NewTable[struct{}](c.Records, bulkBucket),

		reportCount: record.NewMemo[struct{}, int](countMaxAge),
	}
}

// idOf names a block or a report after its subject, so that each subject has one.
func idOf(subject string) string { return digest.Of(subject).ID() }

func normalizeReason(text string) (string, error) {
	if text = strings.TrimSpace(text); len(text) > maxReasonBytes || !utf8.ValidString(text) {
		return "", fault.Field("reason", "A reason is text of at most %d bytes.", maxReasonBytes)
	}
	return text, nil
}
