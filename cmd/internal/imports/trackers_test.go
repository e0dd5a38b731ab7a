package imports_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/imports"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	return content(t, filepath.Join("testdata/trackers", name))
}

// cardLines has a line for each card, with all that a reader gives it. Times of creation that are the import's own are left out.
const cardLines = `SELECT concat_ws('|', title, status, column_name, 'p' || priority, replace(body, E'\n', '/'), assignee,
	CASE WHEN created_at < '2026-06-01' THEN to_char(created_at AT TIME ZONE 'UTC', 'MM-DD HH24:MI') END,
	(SELECT string_agg('#' || label, ' ' ORDER BY label) FROM card_labels WHERE card_id = c.id),
	(SELECT 'after ' || string_agg(u.title, ', ' ORDER BY u.title) FROM card_deps d JOIN cards u ON u.id = d.depends_on WHERE d.card_id = c.id),
	(SELECT 'in ' || p.title FROM card_relations r JOIN cards p ON p.id = r.other_id WHERE r.card_id = c.id),
	(SELECT string_agg(author || ': ' || m.body, ' ') FROM card_comments m WHERE card_id = c.id)) FROM cards c ORDER BY title`

var samples = map[string]struct{ cards, notes []string }{
	"issues.jsonl": {[]string{
		"Buy rope|done|p1|Ten metres|01-13 14:00", "Hoist the sail|todo|p3|01-13 14:02|after Rig the mast|in Rig the mast",
		"Rig the mast|ready|p5|jo-reef|01-13 14:01|#deck|after Buy rope|jo: Nearly", "Varnish|scheduled|p2|01-13 14:03",
	}, []string{"sea-gone", "ephemeral items were left out (2)", "estimated_minutes, issue_type"}},
	"tasks.json": {[]string{
		"Buy rope|archived|p2|Ten metres//## Details//Hemp//## Test strategy//Pull", "Cast off|todo|p3|after Stay it", "Haul out|ready|p3|#winter",
		"Hoist the sail|ready|p3|after Buy rope, Rig the mast", "Rig the mast|done|p4", "Stay it|todo|p4|after Step it|in Rig the mast",
		"Step it|ready|p4|in Rig the mast", "Varnish|todo|p3|#winter|after Haul out",
	}, []string{"closes a cycle", "is waived"}},
	"gh.json":   {[]string{"Buy rope|done|p3", "Rig the mast|ready|p3|Both stays|jo-reef|01-13 09:00|#deck|jo: Nearly", "Varnish|archived|p3|01-13 09:01"}, nil},
	"rest.json": {[]string{"Buy rope|done|p3|01-13 09:00"}, []string{"pull requests were left out (1)", "only counts comments"}},
	"jira.csv": {[]string{
		"Buy rope|done|p1|Ten metres,/of hemp|01-13 09:00", "Hoist the sail|todo|p3|01-13 23:02|after Rig the mast|in Rig the mast",
		"Rig the mast|ready|p5|jo-reef|01-13 12:01|#deck #spars|after Buy rope|jo-reef: Nearly; not quite", "Varnish|archived|p2|01-14 00:03",
	}, []string{"no zone were read in UTC"}},
	"linear.csv": {[]string{
		"Buy rope|done|p1|- ten metres|01-13 08:00", "Hoist the sail|triage|p4|01-13 09:02|after Rig the mast|in Rig the mast",
		"Rig the mast|ready|p3|jo.reef|01-13 09:01|#deck #spars|after Buy rope, Varnish", "Varnish|archived|p2|01-13 09:03",
	}, []string{"Team"}},
	"trello.json": {[]string{
		"Buy rope|done|p3|01-13 09:00", "Rig the mast|ready|Aloft|p3|Both stays//## Stays//- [x] Fore/- [ ] Aft|joreef|01-13 09:01|#red|joreef: Nearly",
		"Varnish|archived|p3|01-13 09:02",
	}, nil},
	"sheet.csv": {[]string{
		"Buy rope|done|p2|Ten metres|01-13 09:00", "Hoist the sail|todo|p2|02-02 00:00|after Rig the mast", "Rig the mast|ready|p4|jo-reef|02-01 09:00|after Buy rope",
	}, []string{"Cost"}},
	"task-7.md": {[]string{
		"Rig the mast: both sides|ready|p2|## Description//Both stays//## Acceptance Criteria/- [x] #1 Fore/- [ ] #2 Aft|jo-reef|01-13 09:01|#deck",
	}, []string{"jo-reef joins the roster"}},
	"plan.md": {[]string{
		"Buy rope|done|p3", "Hoist the sail|ready|p3", "Rig the mast|ready|p3|Both stays, as in://```/- [ ] not an item/```",
		"Stay it|ready|p3|in Rig the mast", "Step it|done|p3|in Rig the mast",
	}, nil},
}

func TestEachTrackerComesAcrossOnceAndThenUpdates(t *testing.T) {
	t.Parallel()
	for name, want := range samples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, path := newSite(t), filepath.Join("testdata/trackers", name)
			noted(t, s.load(path), want.notes...)
			s.is(cardLines, strings.Join(want.cards, "; "))
			s.is(`SELECT bool_and(paused) AND NOT EXISTS (SELECT FROM org_wakeups) FROM boards`, "t")
			s.is(`SELECT sum((section ->> 'count')::int) FROM jsonb_array_elements(board_digest('2020-01-01') -> 'sections') section`, "0")
			before := s.export("")
			same(t, "a second import", tally(s.load(path)), [4]int{0, 0, len(want.cards), 0})
			same(t, "the board", s.export(""), before)
			same(t, "a card's mail address", strings.Contains(before, "secret@"), false)

			newer := strings.NewReplacer("Ten metres", "Twelve", "ten metres", "twelve", `"closed", "user"`, `"open", "user"`, "Both stays", "One stay").Replace(sample(t, name))
			same(t, "a newer copy", tally(s.load(file(t, newer))), [4]int{0, 1, len(want.cards) - 1, 0})
		})
	}
}

func TestTrellosListsStandBesideTheColumnsOfTheirStatus(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sql("owner", `SELECT board_column_create('main', 'aloft', 'ready')`)
	for board, want := range map[string]string{"main": "ready; aloft; To Do; running", "sea": "ready; To Do; Aloft; running"} {
		_, err := s.try(board, false, "testdata/trackers/trello.json")
		must(t, err)
		s.is(`SELECT name FROM board_columns WHERE board_slug = '`+board+`' AND status IN ('ready', 'running') ORDER BY position`, want)
	}
}

func convertedWith(t testing.TB, text string, choices imports.Choices) (string, error) {
	t.Helper()
	if choices.Zone == "" {
		choices.Zone = "UTC"
	}
	options, err := choices.Options()
	if err != nil {
		return "", err
	}
	options.Person, options.Stdin = "owner", strings.NewReader(text)
	read, err := imports.Read(t.Context(), []string{"-"}, options)
	if err != nil {
		return "", err
	}
	defer read.Close()
	opened, err := read.Open()
	must(t, err)
	defer opened.Close()
	all, err := io.ReadAll(opened)
	return string(all), err
}

// essence leaves out Card.original and the notes, which keep a file's own spellings.
func essence(t testing.TB, text string, choices imports.Choices) string {
	t.Helper()
	all, err := convertedWith(t, text, choices)
	must(t, err)
	var kept strings.Builder
	for line := range strings.Lines(all) {
		if !strings.HasPrefix(line, `{"type":"original"`) && !strings.HasPrefix(line, `{"type":"note"`) && !strings.HasPrefix(line, `{"type":"end"`) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func TestFilesAsPeopleSaveThemGiveTheSameCards(t *testing.T) {
	t.Parallel()
	for name := range samples {
		clean := sample(t, name)
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		forms := []string{"\ufeff" + windows, utf16(t, windows, unicode.LittleEndian, unicode.UseBOM), "\n\n" + strings.TrimSpace(clean)}
		if header, rest, _ := strings.Cut(clean, "\n"); strings.HasSuffix(name, ".csv") {
			forms = append(forms, strings.ToUpper(header)+"\n"+rest, "Spring, all tasks\n,,\n"+clean+",,,\n\n"+header+"\n", clean+"Total"+strings.Repeat(",", strings.Count(header, ",")),
				"```csv\n"+clean+"```\n", strings.Replace(clean, "\n", "\r", 1))
		}
		switch name {
		case "sheet.csv":
			forms = append(forms, "sep=;\n"+strings.ReplaceAll(clean, ",", ";"), strings.ReplaceAll(clean, ",", "\t"), strings.ReplaceAll(clean, ",", ", "))
		case "plan.md":
			forms = append(forms, strings.ReplaceAll(strings.ReplaceAll(clean, "\n  ", "\n\t"), "- [X]", "*[x]"), strings.Replace(clean, "- [ ] ", "-\u00a0[\u00a0]\u00a0", 1))
		case "gh.json", "issues.jsonl":
			forms = append(forms, "// Exported today\n"+clean)
		}
		for i, form := range forms {
			same(t, fmt.Sprint(name, " in form ", i), essence(t, form, imports.Choices{}), essence(t, clean, imports.Choices{}))
		}
	}
	spanish := strings.NewReplacer(
		"Summary,Issue key,Issue id,Status,Priority,Resolution,Assignee,Assignee Id,Created,Labels,Labels,Description,Outward issue link",
		"Resumen,Clave de incidencia,ID de la incidencia,Estado,Prioridad,Resolución,Persona asignada,ID de la persona asignada,Creada,Etiquetas,Etiquetas,Descripción,Enlace de incidencia saliente",
		"Inward issue link", "Enlace a la incidencia interna", "Comment", "Comentario", "Status Category", "Categoría de estado", "/Jan/", "/ene/",
		",Done\n", ",Listo\n", "In Progress", "En curso", "To Do", "Por hacer")
	jira := sample(t, "jira.csv")
	same(t, "in Spanish", essence(t, spanish.Replace(jira), imports.Choices{}), essence(t, jira, imports.Choices{}))
	same(t, "named columns", essence(t, "What,Who,Title\nSail,jo,Skipper", imports.Choices{Columns: []string{"title=what", "Assignee=Who"}}),
		essence(t, "title,assignee\nSail,jo", imports.Choices{}))
}

func TestEverySpellingOfATime(t *testing.T) {
	t.Parallel()
	for _, spelling := range []string{
		"2026-03-14T14:30:00Z", "2026-03-14 15:30", "2026/03/14 15:30:00", "2026-03-14T09:30:00.000-0500", "2026-03-14 20:00 +05:30", "14/Mar/26 3:30 PM",
		"14/mär/26 15:30", "14/mars/26 3:30 p.\u00a0m.", "3/14/2026 15:30", "14/3/26 15:30", "14.03.2026 15:30", "March 14th, 2026 3:30\u202fPM",
		"Sat Mar 14 2026 14:30:00 GMT+0000 (GMT)", "2026-03-14 14:30:00 UTC", "46095.6458333",
	} {
		got := essence(t, "Title;Created\nSail;"+spelling+"\n", imports.Choices{Zone: "Europe/Berlin"})
		same(t, spelling, strings.Contains(got, `"created_at":"2026-03-14T14:30:00Z"`), true)
	}
	for order, want := range map[string]string{"day-first": "2026-02-01", "month-first": "2026-01-02"} {
		same(t, order, strings.Contains(essence(t, "Title,Created\nSail,1/2/26\n", imports.Choices{Dates: order}), want), true)
	}
}

func TestABadSourceIsRefusedWithItsLineAndCause(t *testing.T) {
	t.Parallel()
	cut := func(name, before string) string {
		start, _, _ := strings.Cut(sample(t, name), before)
		return start
	}
	for _, c := range []struct{ source, want string }{
		{cut("issues.jsonl", "Hoist"), ":3: the file is cut short"},
		{strings.Replace(sample(t, "issues.jsonl"), "\n", "\n<<<<<<< HEAD\n", 1), ":2: this is not valid JSON"},
		{cut("tasks.json", "Stay it"), ":6: the file is cut short"},
		{strings.Replace(sample(t, "tasks.json"), "Stay it", "", 1), ":6: this has no title"},
		{cut("gh.json", "  {\"number\": 1"), ":4: the file is cut short"},
		{cut("trello.json", "Varnish"), ":8: the file is cut short"},
		{cut("jira.csv", "of hemp"), ":2: this row has a quote that is never closed"},
		{cut("jira.csv", "Medium"), ":5: this row has 5 of the 17 columns"},
		{cut("linear.csv", "Dropped"), ":5: this row has 5 of the 14 columns"},
		{cut("sheet.csv", "02/02"), ":4: this row has 6 of the 8 columns"},
		{cut("task-7.md", "priority"), ": this does not begin with YAML between two lines of ---"},
		{strings.Replace(sample(t, "task-7.md"), "sides'", "sides", 1), ": its front matter is not valid"},
		{"Title,Notes\nSail,far, and wide\n", ":2: this row has 3 columns"},
		{"Title,Notes\nSail,\n,Orphan\n", ":3: this has no title"},
		{"Title,Created\nSail,soon\n", `:2: "soon" is not a time`},
		{"Title,Created\nSail,31/02/2026\n", `:2: "31/02/2026" is not a time`},
		{"Title,Created\nSail,1/1/26\nRow,1/2/26\n", ":3: in \"1/2/26\", and in the whole file, either number could be the month; say which with --dates"},
		{"Title,Created\nSail,13/1/26\nRow,1/13/26\n", `:3: "1/13/26" is month-first`},
		{"Title\nCaf\xe9\n", ":2: this is not UTF-8"},
		{`[{"id": "7", "title": "Whose?", "status": "open"}]`, ":1: no reader knows this JSON. We read beads"},
		{"Name,Email\nJo,jo@example.com\n", ":1: this is not JSON, a sheet with a title column, or a task list. We read"},
		{"What,How\nSail,\"First:\n- [ ] Rig\n\"\n", ":1: this is not JSON, a sheet with a title column"},
	} {
		_, err := convertedWith(t, c.source, imports.Choices{})
		refused(t, err, "standard input"+c.want)
	}
	for want, choices := range map[string]imports.Choices{
		"looks like jira, and not linear": {From: "linear"}, `no column "Nope" for body`: {Columns: []string{"body=Nope"}}, "assignee": {Columns: []string{"who=x"}},
		"Europe/Berlin": {Zone: "Mars"},
	} {
		_, err := convertedWith(t, sample(t, "jira.csv"), choices)
		refused(t, err, want)
	}
	_, err := convertedWith(t, sample(t, "issues.jsonl"), imports.Choices{From: "hermes-json"})
	refused(t, err, "looks like beads")

	huge := file(t, "Title\n"+strings.Repeat("Sail\n", 20_000))
	must(t, os.Truncate(huge, 1<<40)) // Reading that would take all day.
	_, err = converted(t, "", huge)
	refused(t, err, "over the limit of 100 MiB")
}

func TestBeadsIsReadFromItsFolderUnlessTheFileThereMayBeStale(t *testing.T) {
	t.Parallel()
	s, project := newSite(t), t.TempDir()
	must(t, os.Mkdir(filepath.Join(project, ".beads"), 0o700))
	save(t, filepath.Join(project, "package.json"), "{}")
	same(t, "the folder", s.load(project, save(t, filepath.Join(project, ".beads/issues.jsonl"), sample(t, "issues.jsonl"))).Created, 4)
	save(t, filepath.Join(project, ".beads/embeddeddolt/LOCK"), "")
	_, err := s.try("", true, project)
	refused(t, err, "bd export | board import -")
}

func (s *site) post(token, query, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.server.URL+"/api/import?"+query, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	var answer bytes.Buffer
	_, err = answer.ReadFrom(response.Body)
	must(s.t, err)
	return answer.String()
}

func TestOnlyTheOwnerImportsThroughThePagesRoute(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sql("owner", `SELECT board_member_create('jo', 'human')`)
	made, err := client.TokenCreate(t.Context(), s.client, client.TokenCreateInput{Member: "jo"})
	must(t, err)
	for token, want := range map[string]string{client.Value(made.TokenCreate.Secret): "FORBIDDEN", "bt_wrong": "UNAUTHENTICATED", s.server.OwnerToken: "a.csv:3: this has no title"} {
		same(t, want, strings.Contains(s.post(token, "name=a.csv", "Title,Notes\nSail,\n,Orphan\n"), want), true)
	}
	s.is(`SELECT count(*) FROM cards`, "0")
}

func TestHermesKeepsItsModelAndTellsOfTheRest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	noted(t, s.load(file(t, `{"id": "t_0000a1", "title": "Sail", "status": "ready", "model_override": "vendor/big", "branch_name": "sail",
		"workspace_kind": "dir", "workspace_path": "/srv/sea", "skills": ["knots"]}`)), "branch_name has no place", "workspace_path has", "skills has")
	s.is(`SELECT model FROM cards`, "vendor/big")
}

func FuzzTrackers(f *testing.F) {
	var seeds []string
	for name := range samples {
		seeds = append(seeds, sample(f, name))
	}
	fuzzReading(f, seeds...)
}
