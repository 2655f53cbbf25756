package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/shorthop/shorthop/internal/foundation/fault"
)

// The defaults of a URL's dial_timeout and max_open_conns.
const (
	defaultDialTimeout = 5 * time.Second
	defaultMaxConns    = 16
)

// The server's error codes.
const (
	unknownTable     = 60
	unknownDatabase  = 81
	unknownSetting   = 115
	noConfigElement  = 139 // such as the macros that replicated tables need
	badArguments     = 36
	tooManyRows      = 158
	readOnlyUser     = 164
	unknownUser      = 192
	wrongPassword    = 193
	requiredPassword = 194
	noKeeper         = 225
	noSuchPart       = 232
	replicaBehind    = 289
	accessDenied     = 497
	badCredentials   = 516
	unknownCluster   = 701
)

// errBadURL quotes nothing, since there is no telling where a malformed URL has its password.
var errBadURL = errors.New("the ClickHouse address is not usable: write clickhouse://USER:PASSWORD@HOST:9000/DATABASE, " +
	"percent-encode the password, and check its parameters")

var validCluster = regexp.MustCompile(`^[\w{}.-]+$`)

// parseURL reads the driver's URL with two more parameters, replicated and cluster.
func parseURL(url string) (*clickhouse.Options, layout, error) {
	options, err := clickhouse.ParseDSN(url)
	if err != nil || options.Protocol != clickhouse.Native {
		return nil, layout{}, errBadURL
	}
	l, err := takeLayout(options.Settings)
	if err != nil {
		return nil, layout{}, err
	}
	if l.replicated {
		maps.Copy(options.Settings, replicatedSettings)
	}
	options.DialTimeout = cmp.Or(options.DialTimeout, defaultDialTimeout)
	options.MaxOpenConns = cmp.Or(options.MaxOpenConns, defaultMaxConns)
	options.Compression = cmp.Or(options.Compression, &clickhouse.Compression{Method: clickhouse.CompressionLZ4})
	return options, l, nil
}

// takeLayout removes our parameters from those that the driver would send to the server.
func takeLayout(settings clickhouse.Settings) (l layout, err error) {
	replicated, cluster := settings["replicated"], settings["cluster"]
	delete(settings, "replicated")
	delete(settings, "cluster")
	if replicated != nil && replicated != 0 && replicated != 1 {
		return l, errors.New("replicated must be true or false")
	}
	l.replicated = replicated == 1
	if cluster == nil {
		return l, nil
	}
	if l.cluster = fmt.Sprint(cluster); !l.replicated || !validCluster.MatchString(l.cluster) {
		return l, errors.New("cluster needs replicated=true, and a name of letters, digits, _, - and dots")
	}
	return l, nil
}

func hasCode(err error, codes ...int32) bool {
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, exception.Code)
}

func wrongSetting(err error) bool {
	return hasCode(err, unknownDatabase, unknownSetting, noConfigElement, badArguments, readOnlyUser, unknownUser,
		wrongPassword, requiredPassword, noKeeper, accessDenied, badCredentials, unknownCluster)
}

// insert sends rows as one block. The table and each view's target ignore a token that they have seen.
// It names its columns, so that it still works after a later release has added one.
func (db database) insert(ctx context.Context, table, columns, token string, rows [][]any) error {
	if err := db.ready(ctx); err != nil || len(rows) == 0 {
		return err
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"insert_allow_materialized_columns":                  1,
		"async_insert":                                       0,
		"insert_deduplicate":                                 1,
		"insert_deduplication_token":                         token,
		"deduplicate_blocks_in_dependent_materialized_views": 1,
		"max_partitions_per_insert_block":                    0, // the clicks of a CDN's log can be of any number of days
		// A view's blocks are told apart by their number, so each view must yield just one.
		"max_threads":                        1,
		"max_block_size":                     4 * maxInsertRows,
		"group_by_two_level_threshold":       0,
		"group_by_two_level_threshold_bytes": 0,
	}))
	batch, err := db.conn.PrepareBatch(ctx, "INSERT INTO "+table+" ("+columns+")")
	if err != nil {
		return fault.Wrap("inserting into "+table, err)
	}
	defer batch.Close()
	for _, row := range rows {
		if err := batch.Append(row...); err != nil {
			return fault.Wrap("inserting into "+table, err)
		}
	}
	return fault.Wrap("inserting into "+table, batch.Send())
}

// withWanted sends items along with a query, as the table wanted. That takes no quoting,
// and does not count towards the limit on a query's length.
func withWanted[T any](ctx context.Context, items []T, row func(T) []any, columns ...func(*ext.Table) error) (context.Context, error) {
	table, err := ext.NewTable("wanted", columns...)
	for i := 0; i < len(items) && err == nil; i++ {
		err = table.Append(row(items[i])...)
	}
	return clickhouse.Context(ctx, clickhouse.WithExternalTable(table)), err
}
