package imports_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnotherProjectWithTheSameIdsOverwritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for board, form := range map[string]string{
		"task-master": `{"tasks": [{"id": 1, "title": %q, "subtasks": []}]}`,
		"github":      `[{"number": 1, "title": %q, "state": "OPEN"}]`,
		"sheet":       "ID,Title\n1,%s\n",
		"dated":       "ID,Title,Created\n1,%s,2026-01-13\n",
		"jira":        "Issue key,Summary\nSCRUM-1,%s\n",
		"backlog":     "---\nid: task-1\ntitle: %s\nstatus: To Do\ncreated_date: 2026-01-13\n---\n",
	} {
		boat, shed := fmt.Sprintf(form, "Buy rope"), fmt.Sprintf(form, "Buy timber")
		_, err := s.try(board, false, file(t, boat))
		must(t, err)
		_, err = s.try(board, false, file(t, shed))
		refused(t, err, `another project than the one on the board `+board+`: 1 of the 1 ids that they share are of other cards, such as "Buy timber"`)
		s.is(`SELECT title FROM cards WHERE board_slug = '`+board+`'`, "Buy rope")
		s.is(`SELECT name FROM boards WHERE slug = '`+board+`'`, board)

		// Given together they are both taken, or refused.
		if report, err := s.try("both", true, file(t, boat), file(t, shed)); err != nil {
			refused(t, err, "look like two projects")
		} else {
			same(t, board+" together", report.Created, 2)
		}
		s.post(s.server.OwnerToken, "zone=UTC&sameProject=true&board="+board, shed)
		s.is(`SELECT title FROM cards WHERE board_slug = '`+board+`'`, "Buy timber")
	}
}

func TestOneCardThatWouldBeLostIsEnoughToRefuse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load(file(t, "id,title,body\n1,Set up,web\n2,Write tests,web\n3,Build cart,cart\n"))
	_, err := s.try("", false, file(t, "id,title,body\n1,Set up,ios\n2,Write tests,ios\n3,Push notices,apns\n"))
	refused(t, err, `"Push notices", which would replace "Build cart"`)
}

func TestABlockerIsLookedForOnlyInItsOwnRepository(t *testing.T) {
	t.Parallel()
	issue := func(repo string, number int, state, blockers string) string {
		return fmt.Sprintf(`{"number": %[2]d, "title": "%[1]s%[2]d", "state": %[3]q, "url": "https://github.test/o/%[1]s/issues/%[2]d",
			"createdAt": "2026-01-13T09:0%[5]d:0%[2]dZ", "blockedBy": [%[4]s]}`, repo, number, state, blockers, len(repo))
	}
	site, blocker := file(t, "["+issue("site", 2, "CLOSED", "")+"]"), issue("api", 2, "OPEN", "")
	api := file(t, "["+issue("api", 3, "OPEN", blocker)+","+issue("api", 4, "OPEN", issue("api", 9, "CLOSED", ""))+"]")
	s, together := newSite(t), newSite(t)
	s.load(site)
	s.load(api)
	together.load(site, api)
	for _, each := range []func(statement, want string){s.is, together.is} {
		each(waits, "api3|blocked; api4|ready; site2|done")
	}
	s.load(file(t, "["+blocker+"]"))
	s.load(api)
	s.is(waits, "api2|ready; api3|todo|api2; api4|ready; site2|done")
}

func TestLinksStayWithinTheirOwnFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const issues = `[{"number": 1, "title": "Buy %[1]s", "createdAt": "2026-01-13T09:00:0%[2]dZ"},
		{"number": 2, "title": "Use %[1]s", "createdAt": "2026-01-13T09:01:0%[2]dZ", "blockedBy": [{"number": 1}]}]`
	s.load(file(t, fmt.Sprintf(issues, "rope", 1)), file(t, fmt.Sprintf(issues, "timber", 2)))
	s.is(waits, "Buy rope|ready; Buy timber|ready; Use rope|todo|Buy rope; Use timber|todo|Buy timber")
}

func TestThePreviewListsWhatIsOverwrittenAndWhoJoins(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const header = "ID,Title,Body,Status,Assignee\n"
	s.load(file(t, header+"1,Buy rope,Hemp,open,\n2,Rig,Both stays,open,\n"))
	report, err := s.try("", true, file(t, header+"1,Buy cord,Hemp,done,Jo Reef\n2,Rig,One stay,open,owner\n"))
	must(t, err)
	noted(t, report, `updated csv:1 "Buy rope" changes in assignee (to jo-reef), status (to done), title (to "Buy cord")`,
		`updated csv:2 "Rig" changes in assignee (to owner), body`, "member  jo-reef joins the roster")
	same(t, "notes", len(report.Notes), 3)
}

func TestAFileMeansTheSameFromAnyZone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for board, source := range map[string]string{
		"jira":  sample(t, "jira.csv"),
		"sheet": sample(t, "sheet.csv"),
		"mixed": "ID,Title,Body,Created,Updated\n1,Buy rope,Ten metres,2026-01-13,2026-07-01 09:00:00.5\n2,Rig,,2026-07-01,2026-07-02T09:00:00Z\n",
	} {
		post := func(zone, text, want string) {
			t.Helper()
			if got := s.post(s.server.OwnerToken, "board="+board+"&zone="+zone, text); !strings.Contains(got, want) || !strings.Contains(got, `"kept":0`) {
				t.Errorf("%s from %s: got %s, want %s", board, zone, got, want)
			}
		}
		post("Europe/Berlin", source, "read in Europe/Berlin; --zone")
		before := s.export(board)
		post("Asia/Tokyo", source, "read in Europe/Berlin, as when")
		post("America/Los_Angeles", source, `"created":0,"updated":0`)
		same(t, board, s.export(board), before)
		post("Asia/Tokyo", strings.Replace(source, "Ten metres", "Twelve", 1), `"created":0,"updated":1`)
	}
}
