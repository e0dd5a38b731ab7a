package model

import (
	"time"

	"agentboard/store/batch"
)

// Project is a row of projects.
type Project struct {
	batch.Row[Project]

	Serial      int64   `json:"id"`
	Version     int     `json:"version"`
	Slug        string  `json:"slug"`
	Name        string  `json:"name"`
	Description *string `json:"description"`
}

// Feature is a row of features.
type Feature struct {
	batch.Row[Feature]

	Serial      int64        `json:"id"`
	Version     int          `json:"version"`
	ProjectSlug string       `json:"project_slug"`
	Slug        string       `json:"slug"`
	Name        string       `json:"name"`
	Description *string      `json:"description"`
	Stage       FeatureStage `json:"stage"`
}

// Verification is a row of verifications.
type Verification struct {
	batch.Row[Verification]

	ID           int64     `json:"id"`
	Passed       bool      `json:"passed"`
	Evidence     *string   `json:"evidence"`
	CardID       *string   `json:"card_id"`
	VerifierName string    `json:"verified_by"`
	CreatedAt    time.Time `json:"created_at"`
}

// FeatureGraph is the cards of a feature or a project.
type FeatureGraph struct {
	Cards []*Card
	More  bool
}

// Dependency is a row of card_deps.
type Dependency struct {
	CardID      string `json:"card_id"`
	DependsOnID string `json:"depends_on"`
}
