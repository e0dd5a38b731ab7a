package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/imports"
	"agentboard/cmd/internal/serve/routes"
	"agentboard/store/fault"
)

// The server holds an upload in memory, so its limits are lower than the CLI's.
const (
	importPath     = "/api/import"
	maxImportBytes = 25 << 20
	importUpload   = 10 * time.Minute
)

// importFile is `board import` for the page. The body is the file, or a form with several, and the query has the flags.
func (s *Server) importFile(api http.Handler) http.HandlerFunc {
	turn := make(chan struct{}, 1)
	return func(w http.ResponseWriter, r *http.Request) {
		report, err := s.importAs(w, r, client.InProcess(api), turn)
		if err != nil {
			routes.Refuse(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(report) // It fails only when the caller has gone.
	}
}

func (s *Server) importAs(w http.ResponseWriter, r *http.Request, board *client.Client, turn chan struct{}) (*client.ImportReport, error) {
	ctx, query := r.Context(), r.URL.Query()
	secret, err := s.door.secret(r)
	if err != nil {
		return nil, err
	}
	// A caller who may not import is refused before the upload is read.
	board = board.WithToken(secret)
	if _, err := client.TransferDiscard(ctx, board, client.TransferDiscardInput{Transfer: "none"}); err != nil {
		return nil, err
	}
	me, err := client.Me(ctx, board)
	if err != nil {
		return nil, err
	}
	options, err := imports.Choices{
		From: query.Get("from"), Zone: query.Get("zone"), Dates: query.Get("dates"), Columns: query["column"],
	}.Options()
	if err != nil {
		return nil, err
	}
	errTooLarge := fault.New(fault.TooLarge, "the file is larger than 25 MB; import it with `board import`")
	if r.ContentLength > maxImportBytes {
		return nil, errTooLarge
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(importUpload)) // It fails only for a request made in this process.
	r.Body = http.MaxBytesReader(w, r.Body, maxImportBytes)
	options.Uploads, err = uploadsOf(r)
	_ = connection.SetReadDeadline(time.Time{})
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, errTooLarge
	} else if err != nil {
		return nil, fault.New(fault.Invalid, "the file did not arrive whole: %v", err)
	}
	// The files share one allowance for what they unpack to.
	options.Person, options.MaxUnpacked = me.Me.Name, 2*maxImportBytes/int64(len(options.Uploads))
	file, err := imports.Read(ctx, nil, options)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	into := client.ImportCommitInput{Board: client.Optional(strings.TrimSpace(query.Get("board"))), DryRun: new(query.Get("dryRun") == "true")}
	into.SameProject = new(query.Get("sameProject") == "true")
	// The page suggests a repo before it knows what the file is. An export ignores it, and keeps its cards' own repos.
	if !file.IsExport() {
		into.Repo = client.Optional(query.Get("repo"))
	}
	return file.Send(ctx, board, into, func(_, _ int64) {})
}

// uploadsOf reads the one or more files of a request.
func uploadsOf(r *http.Request) (uploads []imports.Upload, err error) {
	form, err := r.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		content, err := io.ReadAll(r.Body)
		return []imports.Upload{{Name: cmp.Or(r.URL.Query().Get("name"), "the file"), Content: content}}, err
	} else if err != nil {
		return nil, err
	}
	for {
		part, err := form.NextPart()
		if err == io.EOF && len(uploads) > 0 { //nolint:errorlint // A form that is cut short gives a wrapped io.EOF.
			return uploads, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		uploads = append(uploads, imports.Upload{Name: part.FileName(), Content: content})
	}
}
