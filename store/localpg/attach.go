package localpg

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Attachment is a way into the database of a data folder, whether or not a server is running there.
type Attachment struct {
	url     *url.URL
	started *Server
}

// Exists reports whether a data folder holds a private PostgreSQL.
func Exists(dir string) bool {
	_, err := os.Stat((&cluster{Config: Config{Dir: dir}}).path(dataDir, "PG_VERSION"))
	return err == nil
}

// Attach joins the PostgreSQL that a server runs in the folder, or else runs it until [Attachment.Close].
func Attach(ctx context.Context, config Config) (*Attachment, error) {
	started, err := Start(ctx, config)
	if err != nil && !errors.Is(err, errInUse) {
		return nil, err
	}
	a := &Attachment{started: started}
	text, err := os.ReadFile(filepath.Join(config.Dir, URLFile))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the server may still be starting: %w", err), a.Close())
	}
	if a.url, err = url.Parse(strings.TrimSpace(string(text))); err != nil {
		return nil, errors.Join(fmt.Errorf("%s is damaged; restart the server", URLFile), a.Close())
	}
	return a, nil
}

// Database is the name of the board's database, and of its owner.
const Database = owner

// URL connects to a database of this PostgreSQL as the board's owner.
func (a *Attachment) URL(database string) *url.URL {
	other := *a.url
	other.Path = "/" + database
	return &other
}

// AdminURL connects to the maintenance database as the superuser.
func (a *Attachment) AdminURL() string {
	admin := a.URL("postgres")
	password, _ := admin.User.Password()
	admin.User = url.UserPassword(superuser, password)
	return admin.String()
}

// Close stops PostgreSQL if Attach started it.
func (a *Attachment) Close() error {
	if a.started == nil {
		return nil
	}
	return a.started.Close()
}
