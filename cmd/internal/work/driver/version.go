package driver

import (
	"fmt"
	"regexp"

	"golang.org/x/mod/semver"
)

// CheckVersion refuses a program that is older than its driver can work with, going by what --version has printed.
// A build that gives no version, or 0.0.0, was made from source, and is taken on trust.
func (p Program) CheckVersion(printed string) error {
	found := regexp.MustCompile(`(?m)^(?:[\w-]+ )?v?(\d+\.\d+\.\d+)`).FindStringSubmatch(printed)
	if found == nil || found[1] == "0.0.0" || semver.Compare("v"+found[1], "v"+p.Lowest) >= 0 {
		return nil
	}
	return fmt.Errorf("%s %s is too old; Board needs %s or later, from `%s`", p.Name, found[1], p.Lowest, p.Install)
}
