// Package files serves the content of attachments, which is too large for a GraphQL request.
package files

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"strconv"
	"sync"
	"time"

	"agentboard/graph/model"
	"agentboard/store"
	"agentboard/store/fault"
)

const (
	// maxBodyBytes bounds what is read into memory. The limit on a file is a little lower, and is checked in SQL.
	maxBodyBytes = 26 << 20
	// maxUploads is how many bodies are in memory at once. Further uploads wait.
	maxUploads = 8
	// maxUploadsPerMember keeps one member's slow uploads from holding up everyone's.
	maxUploadsPerMember = 2
	// transferTimeout lets the largest file through at about 45 KB a second.
	transferTimeout = 10 * time.Minute
)

// Config is what the routes need.
type Config struct {
	Store *store.Store
	// Admit returns the request's context with its checked credential.
	Admit func(*http.Request) (context.Context, error)
	// Logger gets the causes of internal errors.
	Logger *slog.Logger
}

type routes struct {
	Config
	uploads       chan struct{}
	memberUploads *sync.Map // of such channels, by member id
}

// Mount adds the upload and download routes.
func Mount(mux *http.ServeMux, config Config) {
	f := routes{Config: config, uploads: make(chan struct{}, maxUploads), memberUploads: new(sync.Map)}
	mux.Handle("POST "+model.AttachmentsPath, f.admitted(f.attach))
	mux.Handle("POST "+model.UploadsPath, f.admitted(f.upload))
	mux.Handle("GET "+model.AttachmentsPath+"/{id}", f.admitted(f.download))
}

func (f routes) admitted(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		ctx, err := f.Admit(r)
		if err == nil {
			// Setting a deadline fails only for a request made in this process.
			connection, deadline := http.NewResponseController(w), time.Now().Add(transferTimeout)
			_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)
			defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()
			err = serve(w, r.WithContext(ctx))
		}
		if err != nil {
			f.refuse(w, r, fault.From(err))
		}
	}
}

func (f routes) refuse(w http.ResponseWriter, r *http.Request, refusal *fault.Error) {
	if refusal.Code == fault.Internal {
		f.Logger.ErrorContext(r.Context(), "internal error", "route", r.Pattern, "error", refusal.Unwrap())
	}
	if refusal.Code == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	answer(w, refusal.Code.HTTPStatus(), map[string]map[string]string{"error": {"message": refusal.Message, "code": string(refusal.Code)}})
}

func answer[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // It fails only when the caller has gone.
}

func (f routes) attach(w http.ResponseWriter, r *http.Request) error {
	return f.receive(r, "card", func(card string, file store.File) error {
		attachment, err := f.Store.AttachmentCreate(r.Context(), card, file)
		if err == nil {
			w.Header().Set("Location", attachment.Path())
			answer(w, http.StatusCreated, attachment)
		}
		return err
	})
}

func (f routes) upload(w http.ResponseWriter, r *http.Request) error {
	return f.receive(r, "id", func(id string, file store.File) error {
		_, err := f.Store.UploadCreate(r.Context(), id, file)
		if err == nil {
			answer(w, http.StatusCreated, map[string]string{"id": id})
		}
		return err
	})
}

// receive waits for its turn, reads the request's file, and hands it to keep with the id in that parameter of the query.
func (f routes) receive(r *http.Request, parameter string, keep func(id string, file store.File) error) error {
	query := r.URL.Query()
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType == "multipart/form-data" || !query.Has(parameter) {
		return fault.New(fault.Invalid, "send the file itself as the body, not a form, to %s?%s=ID&name=NAME", r.URL.Path, parameter)
	}
	caller, err := f.Store.Authenticate(r.Context())
	if err != nil {
		return err
	}
	own, _ := f.memberUploads.LoadOrStore(caller.MemberID, make(chan struct{}, maxUploadsPerMember))
	for _, places := range []chan struct{}{own.(chan struct{}), f.uploads} {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBodyBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		// A caller that is still sending would see a reset and not the answer.
		_, _ = io.CopyN(io.Discard, r.Body, 4*maxBodyBytes)
		return fault.New(fault.TooLarge, "the file is larger than 25 MB; compress it, or link to it in a comment")
	} else if err != nil {
		return fault.New(fault.Invalid, "the file did not arrive whole: %v", err)
	}
	file := store.File{Name: query.Get("name"), Content: content}
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		file.IdempotencyKey = &key
	}
	return keep(query.Get(parameter), file)
}

// download sets the file's type, its disposition and a sandbox, so that no browser renders it.
func (f routes) download(w http.ResponseWriter, r *http.Request) error {
	attachment, err := f.Store.Attachment(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": attachment.Name}))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Content-Length", strconv.FormatInt(attachment.Size, 10))
	if r.Method == http.MethodHead {
		return nil
	}
	// It is too late to refuse. The caller sees that the body is shorter than its length.
	if err := f.Store.AttachmentCopy(r.Context(), w, attachment); err != nil {
		f.Logger.InfoContext(r.Context(), "a download was cut short", "attachment", attachment.ID, "error", err)
	}
	return nil
}
