package web

import (
	"encoding/base64"
	"html/template"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/shorthop/shorthop/internal/front/server"
)

// attach makes the response a file to save.
func (r *request) attach(name, contentType string) {
	r.w.Header().Set("Content-Type", contentType)
	r.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// download answers with a file, which has today's date in its name and is sent while it is written.
func (r *request) download(name, extension, contentType string, write func(io.Writer) error) error {
	r.attach(name+"-"+time.Now().In(r.zone()).Format(time.DateOnly)+"."+extension, contentType)
	file := &server.Stream{ResponseWriter: r.w}
	err := write(file)
	switch {
	case err == nil:
	case file.Started:
		r.app.log.WarnContext(r.Context(), "an export was cut short", "error", err)
		panic(http.ErrAbortHandler) // cut the connection, so that half a file does not pass for the whole
	default:
		r.w.Header().Del("Content-Disposition") // the answer is an error page
	}
	return err
}

// dataURL returns a file that a page holds itself, so that the server need not keep it.
func dataURL(contentType string, content []byte) template.URL {
	return template.URL("data:" + contentType + ";base64," + base64.StdEncoding.EncodeToString(content))
}
