package postgres

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// noteFailure drops every pooled connection if err shows that their server has gone or
// has been demoted. Otherwise each of them would fail one more call. A lost worker of Citus leaves them good.
func (db *database) noteFailure(err error) error {
	if db.pool.citus {
		if partial := workerFailure(err); partial != nil {
			return partial
		}
	}
	if err != nil && serverLost(err) {
		db.pool.reset()
	}
	return err
}

func serverLost(err error) bool {
	const readOnly, adminShutdown, crashShutdown = "25006", "57P01", "57P02"
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return false // a server that takes no more connections still serves those it has
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code == readOnly || refusal.Code == adminShutdown || refusal.Code == crashShutdown
	}
	if broken, ok := errors.AsType[*net.OpError](err); ok {
		return !broken.Timeout()
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// causedByData reports whether the server refused some row, by the classes of error
// "data exception", "integrity constraint violation" and "program limit exceeded".
func causedByData(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{"22", "23", "54"}, func(class string) bool { return strings.HasPrefix(refusal.Code, class) })
}
