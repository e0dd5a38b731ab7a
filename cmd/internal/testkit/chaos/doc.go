// Package chaos has only tests. They put real servers and real PostgreSQL processes, all on loopback, through faults
// while clients record what was acknowledged, and then check that record against the database.
//
// `make test` runs each fault once. `make chaos` runs a schedule of 1,000, which its seed repeats, and also the
// lane's test that kills landers.
package chaos
