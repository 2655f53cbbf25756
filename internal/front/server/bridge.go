package server

import (
	"iter"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/shorthop/shorthop/internal/foundation/job"
	"github.com/shorthop/shorthop/internal/foundation/limit"
)

// bridge answers with a net/http handler.
//
// A handler pushes its response, and fasthttp pulls one after its own handler has returned.
// So ours runs as a coroutine that pauses whenever it has a piece to send. Most finish without
// pausing, and the two sides never run at once.
func (s *Server) bridge(ctx *fasthttp.RequestCtx, handler http.Handler, path []byte) {
	if handler == nil {
		notFound(ctx)
		return
	}
	if !s.config.Shedder.Admit(limit.Management) {
		answerOverloaded(ctx)
		return
	}
	r, err := s.newRequest(ctx, path)
	if err != nil {
		s.config.Shedder.Done(limit.Management)
		answer(ctx, http.StatusBadRequest, "Bad request: "+err.Error()+".")
		return
	}
	work := s.startWork()
	watch := &hangUpWatch{conn: connOf(ctx), gone: func() { work.cancel(errHungUp) }}
	r = r.WithContext(work.ctx)
	if hasBody(ctx) {
		r.Body = workBody{r.Body, work, watch}
	} else {
		watch.start()
	}

	w := &response{to: &ctx.Response, header: http.Header{}, work: work}
	body := r.Body // the handler may replace it
	w.resume, w.stop = iter.Pull(func(pause func(struct{}) bool) {
		defer watch.stop()
		defer body.Close()
		defer work.end()
		defer func() {
			if cause := recover(); cause != nil {
				w.aborted = true
				s.reportPanic(cause)
			}
		}()
		w.pause = pause
		job.GrowStack()
		handler.ServeHTTP(w, r)
		w.WriteHeader(http.StatusOK)
	})

	_, paused := w.resume()
	switch {
	case paused && w.length == chunked && !r.ProtoAtLeast(1, 1):
		w.sniffType()
		sendUntilClose(ctx, w)
	case paused:
		w.sniffType()
		ctx.Response.ImmediateHeaderFlush = true
		ctx.SetBodyStream(w, w.length)
	case w.aborted:
		answerPanic(ctx)
	default:
		w.sniffType()
		ctx.Response.SetBodyRaw(w.piece.Bytes())
	}
}
