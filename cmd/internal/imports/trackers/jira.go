package trackers

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Jira's other headers, in the same languages.
var (
	jiraKeys        = []string{"Issue key", "Work item key", "Clave de incidencia", "Vorgangsschlüssel", "Clé de ticket", "Chave da item"}
	jiraNumbers     = []string{"Issue id", "Work item id", "ID de la incidencia", "Vorgangs-ID", "ID de ticket", "ID da item"}
	jiraCategories  = []string{"Status Category", "Categoría de estado", "Statuskategorie", "Catégorie d'état", "Categoria do status"}
	jiraResolutions = []string{"Resolution", "Resolución", "Lösung", "Resolução"}
	jiraComments    = []string{"Comment", "Comentario", "Kommentar", "Commentaire"}
	jiraOutward     = regexp.MustCompile(`(outward|saliente|ausgehend|sortant|saida).*blocks$`)
	jiraInward      = regexp.MustCompile(`(inward|interna|entrante|eingehend|entrant|entrada).*blocks$`)
)

func isJira(s *Source) bool { return s.header().hasAny(jiraKeys...) && s.Columns["id"] == "" }

func readJira(s *Source) (items []*item) {
	rows := s.rows(true)
	if s.err != nil {
		return nil
	}
	people := jiraPeople(s.header(), rows)
	outward := slices.DeleteFunc(slices.Clone(s.header().keys), func(key string) bool { return !jiraOutward.MatchString(key) })
	inward := slices.DeleteFunc(slices.Clone(s.header().keys), func(key string) bool { return !jiraInward.MatchString(key) })
	for _, row := range rows {
		it := s.rowItem(row)
		it.alias, it.state, it.closed = row.str(jiraNumbers...), s.jiraState(row), s.time(row, headers["closed"]...)
		it.after, it.before = append(it.after, texts(row.all(inward...))...), texts(row.all(outward...))
		for _, cell := range row.move(jiraComments...).all(jiraComments...) {
			m := comment{body: cell.String()}
			if parts := strings.SplitN(m.body, ";", 3); len(parts) == 3 {
				if at, ok := s.readTime(cell, parts[0]); ok {
					m = comment{people[parts[1]], strings.TrimSpace(parts[2]), at}
				}
			}
			it.comments = append(it.comments, m)
		}
		items = append(items, it)
	}
	return items
}

// Each site invents statuses, so the category decides where there is one. A resolution may be left over from before a reopening.
func (s *Source) jiraState(row *node) state {
	status, resolution := row.field("status"), row.str(jiraResolutions...)
	decided := cmp.Or(states[fold(row.str(jiraCategories...))], states[fold(status)])
	switch {
	case decided == "" && (resolution == "" || fold(resolution) == "unresolved"):
		return s.state(status)
	case decided != "" && decided != done && decided != cancelled:
		return openState(status)
	case states[fold(status)] == cancelled || states[fold(resolution)] == cancelled:
		return cancelled
	}
	return done
}

// jiraPeople finds the names of account ids, by which comments are signed. A column of ids follows its column of names.
func jiraPeople(header *node, rows []*node) map[string]string {
	people := map[string]string{}
	for i := 1; i < len(header.keys); i++ {
		if name := header.keys[i-1]; header.keys[i] == name+"id" || strings.HasPrefix(header.keys[i], "id") && strings.HasSuffix(header.keys[i], name) {
			// Where both repeat, as for watchers, the names all come first.
			first := slices.Index(header.keys, name)
			for _, row := range rows {
				for n := 0; first+n < i && i+n < len(row.parts) && header.keys[i+n] == header.keys[i]; n++ {
					people[row.parts[i+n].String()], row.parts[i+n].placed = row.parts[first+n].String(), true
				}
			}
		}
	}
	return people
}
