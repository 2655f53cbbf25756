package web

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/front/reqbody"
)

const (
	maxUploadFields     = 20
	maxUploadFieldBytes = 8 << 10
)

var errMalformedForm = fault.New(fault.Invalid, "malformed_form", "The address or the form is damaged. Go back and try again.")

// readForm parses the query, and the body unless that is an upload, which its handler streams.
func (r *request) readForm() error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/x-www-form-urlencoded" {
		if err := r.bufferBody(reqbody.Form); err != nil {
			return err
		}
		defer r.body.Decoded()
	}
	if r.ParseForm() != nil {
		return errMalformedForm
	}
	return nil
}

// bufferBody reads the body into memory, within the node's budget, and leaves it to be read again.
func (r *request) bufferBody(format reqbody.Format) (err error) {
	r.closeForm()
	if r.body, err = r.app.Bodies.Read(r.Request, r.actor, format); err == nil {
		r.Body = io.NopCloser(bytes.NewReader(r.body.Bytes))
	}
	return err
}

// closeForm gives back the memory that bufferBody took from the node's budget.
func (r *request) closeForm() {
	if r.body != nil {
		r.body.Close()
	}
}

// readUpload adds the fields of a multipart form to r.Form, and returns the file that follows them, unread.
func (r *request) readUpload() (*multipart.Part, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, errNoFile
	}
	for range maxUploadFields {
		part, err := parts.NextPart()
		if err != nil {
			break
		}
		if part.FileName() != "" {
			return part, nil
		}
		value, err := io.ReadAll(http.MaxBytesReader(r.w, part, maxUploadFieldBytes))
		if err != nil {
			return nil, fault.Field("file", "The upload was cut off, or one of its options is over %d bytes.", maxUploadFieldBytes)
		}
		r.Form.Set(part.FormName(), string(value))
	}
	return nil, errNoFile
}
