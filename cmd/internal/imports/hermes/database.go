package hermes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// sectionOf has the keys under which `show --json` prints the rows of a table. Any other table that has a task_id is
// kept under its own name.
var sectionOf = map[string]string{
	"task_comments": "comments", "task_events": "events", "task_runs": "runs", "task_attachments": "attachments",
}

// jsonColumns hold JSON as text.
var jsonColumns = []string{"payload", "metadata", "skills"}

// database is a private copy of a kanban.db.
type database struct {
	conn       *sqlite3.Conn
	statements []*sqlite3.Stmt
	// children finds a card's rows, by section.
	children map[string]*sqlite3.Stmt
	parents  *sqlite3.Stmt
}

// AddDatabase takes the cards of a kanban.db, with what is still in its write-ahead log, and returns how many rows
// each table has. It works on a copy in the folder scratch, since even reading lets SQLite write beside a database.
func (b *Board) AddDatabase(ctx context.Context, path, scratch string) (rows map[string]int, err error) {
	private, err := copyDatabase(path, scratch)
	if err != nil {
		return nil, err
	}
	conn, err := sqlite3.OpenFlags(private, sqlite3.OPEN_READWRITE)
	if err != nil {
		return nil, err
	}
	db := &database{conn: conn, children: map[string]*sqlite3.Stmt{}}
	defer func() { err = errors.Join(err, db.close()) }()
	conn.SetInterrupt(ctx)
	if rows, err = db.survey(b); err != nil {
		return nil, err
	}
	return rows, db.readCards(b)
}

func (db *database) close() error {
	for _, statement := range db.statements {
		_ = statement.Close() // It repeats the error of the last step, which was returned then.
	}
	return db.conn.Close()
}

func (db *database) prepare(sql string) (*sqlite3.Stmt, error) {
	statement, _, err := db.conn.Prepare(sql)
	if err == nil {
		db.statements = append(db.statements, statement)
	}
	return statement, err
}

func (db *database) query(sql string) ([]object, error) {
	statement, err := db.prepare(sql)
	if err != nil {
		return nil, err
	}
	return collect(statement)
}

// survey checks the database, counts its rows, and prepares the statements that find those of a card.
func (db *database) survey(b *Board) (rows map[string]int, err error) {
	if err := db.conn.Exec(`PRAGMA trusted_schema = OFF; PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF;
		PRAGMA journal_mode = OFF; PRAGMA ignore_check_constraints = ON`); err != nil {
		return nil, err
	}
	tables, err := db.query(`
		SELECT t.name, (SELECT c.name FROM pragma_table_info(t.name) c WHERE c.name IN ('task_id', 'child_id')) AS card
		FROM sqlite_schema t WHERE t.type = 'table' AND t.rootpage > 0 ORDER BY t.name`)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(tables, func(table object) bool { return table.text("name") == "tasks" }) {
		return nil, errors.New("this SQLite database is not a Hermes board: it has no table of tasks")
	}
	rows = map[string]int{}
	for _, table := range tables {
		name := table.text("name")
		counted, err := db.query("SELECT count(*) AS n FROM " + sqlite3.QuoteIdentifier(name))
		switch {
		case err != nil || !table.has("card") || name == "tasks":
		case name == "kanban_notify_subs": // Everyone who sees a card reads its original.
			if counted[0].count("n", 1) > 0 {
				b.skipped = append(b.skipped, name+" was left out, since it names people's private chats")
			}
		default:
			err = db.follow(b, name, table.text("card"))
		}
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", name, err)
		}
		rows[name] = counted[0].count("n", math.MaxInt32)
	}
	return rows, nil
}

// follow readies a table whose rows belong to cards.
func (db *database) follow(b *Board, name, column string) error {
	table := sqlite3.QuoteIdentifier(name)
	if err := db.conn.Exec(fmt.Sprintf("CREATE INDEX %s ON %s (%s)", sqlite3.QuoteIdentifier("import "+name), table, column)); err != nil {
		return err
	}
	orphans, err := db.query(fmt.Sprintf(
		"SELECT count(*) AS n, %s AS card FROM %s o WHERE NOT EXISTS (SELECT 1 FROM tasks t WHERE t.id = o.%[1]s) GROUP BY 2", column, table))
	if err != nil {
		return err
	}
	for _, orphan := range orphans {
		b.skipped = append(b.skipped, fmt.Sprintf("%s has %s rows of %.80q, which is no card", name, orphan.text("n"), orphan.text("card")))
	}
	if name == "task_links" {
		db.parents, err = db.prepare("SELECT parent_id FROM task_links WHERE child_id = ? ORDER BY parent_id")
		return err
	}
	section, known := sectionOf[name]
	order := "ORDER BY rowid"
	if !known {
		section, order = "table "+name, ""
	}
	db.children[section], err = db.prepare(fmt.Sprintf("SELECT * FROM %s WHERE %s = ? %s", table, column, order))
	return err
}

func (db *database) readCards(b *Board) error {
	tasks, err := db.prepare("SELECT id AS \"import key\", rowid AS \"import row\", * FROM tasks ORDER BY rowid")
	if err != nil {
		return err
	}
	for tasks.Step() {
		task := row(tasks)
		delete(task, "import key")
		delete(task, "import row")
		text, err := db.document(task, tasks.ColumnValue(0))
		if err == nil {
			err = b.Add(text)
		}
		if err != nil {
			return fmt.Errorf("table tasks, row %d: %w", tasks.ColumnInt64(1), err)
		}
	}
	return tasks.Err()
}

// document writes a card as `show --json` would.
func (db *database) document(task object, id sqlite3.Value) ([]byte, error) {
	shown := object{}
	set(shown, "task", task)
	parents := []json.RawMessage{}
	if db.parents != nil {
		links, err := collect(db.parents, id)
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			parents = append(parents, link["parent_id"])
		}
	}
	set(shown, "parents", parents)
	for section, statement := range db.children {
		rows, err := collect(statement, id)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			delete(row, "task_id")
		}
		set(shown, section, rows)
	}
	return json.Marshal(shown)
}

func collect(statement *sqlite3.Stmt, arguments ...sqlite3.Value) (rows []object, err error) {
	for i, argument := range arguments {
		if err := statement.BindValue(i+1, argument); err != nil {
			return nil, err
		}
	}
	for statement.Step() {
		rows = append(rows, row(statement))
	}
	return rows, statement.Reset()
}

func row(statement *sqlite3.Stmt) object {
	fields := make(object, statement.ColumnCount())
	for i := range statement.ColumnCount() {
		name, kind := statement.ColumnName(i), statement.ColumnType(i)
		if kind == sqlite3.NULL {
			fields[name] = json.RawMessage("null")
			continue
		}
		// Invalid UTF-8 becomes a NUL, which is later both replaced and reported. Marshalling would hide it.
		text := strings.ToValidUTF8(statement.ColumnText(i), "\x00")
		if (kind == sqlite3.INTEGER || kind == sqlite3.FLOAT || slices.Contains(jsonColumns, name)) && json.Valid([]byte(text)) {
			fields[name] = json.RawMessage(text)
		} else {
			set(fields, name, text)
		}
	}
	return fields
}
