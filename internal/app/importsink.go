package app

import (
	"context"

	"github.com/shorthop/shorthop/internal/backend/setup"
	"github.com/shorthop/shorthop/internal/click"
	"github.com/shorthop/shorthop/internal/foundation/fault"
)

var errNoClickStream = fault.New(fault.Refused, "no_click_stream",
	"This node cannot import visits, since it cannot use the click stream; its log says why. "+
		"Give it the workers' --click-stream and access to that, or import through a node that also redirects or works.")

type sinkFunc func(ctx context.Context, record []byte) error

func (f sinkFunc) Append(ctx context.Context, record []byte) error { return f(ctx, record) }

// importSink returns where imported visits go. A node with only the api role needs the click stream for nothing else,
// and may have no access to it. So it first calls the stream when visits come, and a wrong setting fails only those.
func (n *Node) importSink(ctx context.Context) click.Sink {
	if n.stream != nil {
		return n.stream
	}
	refuse := func(ctx context.Context, cause error) error {
		n.log.WarnContext(ctx, "visits cannot be imported without the click stream", "error", cause)
		return errNoClickStream
	}
	stream, err := newRemoteStream(ctx, n.settings.clickStream(), n.store.records)
	if err != nil {
		return sinkFunc(func(ctx context.Context, _ []byte) error { return refuse(ctx, err) })
	}
	n.closeLater(stream)
	sink := n.guardStream(stream)
	return sinkFunc(func(ctx context.Context, record []byte) error {
		if err := stream.Prepare(ctx); setup.Refused(err) {
			return refuse(ctx, err)
		} else if err != nil {
			return err
		}
		return sink.Append(ctx, record)
	})
}
