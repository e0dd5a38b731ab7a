package model

import "fmt"

// ID is unique among all types, and is no name, since a name has no colon.
func (m *Member) ID() string { return fmt.Sprint("member:", m.Serial) }

// ID is as a member's.
func (t *Team) ID() string { return fmt.Sprint("team:", t.Serial) }

// ID is as a member's.
func (b *Board) ID() string { return fmt.Sprint("board:", b.Serial) }

// ID is as a member's.
func (p *Project) ID() string { return fmt.Sprint("project:", p.Serial) }

// ID is as a member's.
func (f *Feature) ID() string { return fmt.Sprint("feature:", f.Serial) }
