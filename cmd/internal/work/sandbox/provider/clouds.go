package provider

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"gopkg.in/ini.v1"

	"agentboard/cmd/internal/work/sandbox/environment"
)

// addBedrock passes on the AWS variables, and of the person's AWS profiles only the one that the program uses. env is
// the program's environment, with what its settings add.
func (n *Needs) addBedrock(s Setup, env map[string]string) {
	maps.Copy(n.Variables, environment.Pick(s.Env, "AWS_*"))
	folder := filepath.Join(env["HOME"], ".aws")
	config := readINI(cmp.Or(env["AWS_CONFIG_FILE"], filepath.Join(folder, "config")))
	credentials := readINI(cmp.Or(env["AWS_SHARED_CREDENTIALS_FILE"], filepath.Join(folder, "credentials")))

	profile := cmp.Or(env["AWS_PROFILE"], "default")
	region := cmp.Or(env["AWS_REGION"], env["AWS_DEFAULT_REGION"], awsSetting(config, profile, "region"), "us-east-1")
	var sections []string
	for name := profile; name != "" && !slices.Contains(sections, name); name = awsSetting(config, name, "source_profile") {
		session := "sso-session " + awsSetting(config, name, "sso_session")
		sections = append(sections, name, "profile "+name, session)
		n.addCommand(awsSetting(config, name, "credential_process"), env["HOME"])
		if at := cmp.Or(awsSetting(config, name, "sso_region"), awsSetting(config, session, "sso_region")); at != "" {
			n.Hosts = append(n.Hosts, "portal.sso."+at+".amazonaws.com", "oidc."+at+".amazonaws.com")
			n.Readable = append(n.Readable, filepath.Join(folder, "sso", "cache"))
		}
	}
	if env["AWS_BEARER_TOKEN_BEDROCK"] != "" || env["AWS_ACCESS_KEY_ID"] != "" && env["AWS_PROFILE"] == "" {
		credentials = ini.Empty()
	}
	n.Copies["aws-config"], n.Copies["aws-credentials"] = onlySections(config, sections), onlySections(credentials, sections)
	n.Variables["AWS_CONFIG_FILE"] = filepath.Join(s.Own, "aws-config")
	n.Variables["AWS_SHARED_CREDENTIALS_FILE"] = filepath.Join(s.Own, "aws-credentials")
	n.Readable = append(n.Readable, env["AWS_WEB_IDENTITY_TOKEN_FILE"])

	for _, region := range []string{region, cmp.Or(env["ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"], region)} {
		for _, service := range []string{"bedrock", "bedrock-runtime", "sts"} {
			n.Hosts = append(n.Hosts, service+"."+region+".amazonaws.com")
		}
		n.Hosts = append(n.Hosts, "bedrock-mantle."+region+".api.aws")
	}
	n.Hosts = slices.AppendSeq(n.Hosts, maps.Values(environment.Pick(env, "AWS_ENDPOINT_URL*")))
}

func readINI(path string) *ini.File {
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true, IgnoreInlineComment: true, SkipUnrecognizableLines: true}, read(path))
	if err != nil {
		return ini.Empty()
	}
	return file
}

func awsSetting(config *ini.File, profile, key string) string {
	for _, name := range []string{"profile " + profile, profile} {
		if section, err := config.GetSection(name); err == nil && section.HasKey(key) {
			return section.Key(key).Value()
		}
	}
	return ""
}

func onlySections(file *ini.File, names []string) []byte {
	var kept bytes.Buffer
	for _, section := range file.Sections() {
		if !slices.Contains(names, section.Name()) {
			continue
		}
		kept.WriteString("[" + section.Name() + "]\n")
		for _, key := range section.Keys() {
			kept.WriteString(key.Name() + " = " + key.Value() + "\n")
		}
	}
	return kept.Bytes()
}

// addVertex passes on Google's default credentials, and none of gcloud's other logins.
func (n *Needs) addVertex(s Setup, env map[string]string) {
	regions := environment.Pick(env, "CLOUD_ML_REGION", "VERTEX_REGION_*")
	maps.Copy(n.Variables, environment.Pick(s.Env, "CLOUD_ML_REGION", "VERTEX_REGION_*", "GCLOUD_PROJECT", "GOOGLE_CLOUD_*PROJECT"))
	gcloud := cmp.Or(env["CLOUDSDK_CONFIG"], filepath.Join(env["HOME"], ".config", "gcloud"))
	credentials := cmp.Or(env["GOOGLE_APPLICATION_CREDENTIALS"], filepath.Join(gcloud, "application_default_credentials.json"))
	if len(read(credentials)) > 0 {
		n.Readable, n.Variables["GOOGLE_APPLICATION_CREDENTIALS"] = append(n.Readable, credentials), credentials
	}
	n.Hosts = append(n.Hosts, "aiplatform.googleapis.com", "oauth2.googleapis.com", "sts.googleapis.com", "iamcredentials.googleapis.com")
	for _, region := range append(slices.Collect(maps.Values(regions)), "us-east5") { // The last is Claude Code's default.
		n.Hosts = append(n.Hosts, region+"-aiplatform.googleapis.com", "aiplatform."+region+".rep.googleapis.com")
	}
}
