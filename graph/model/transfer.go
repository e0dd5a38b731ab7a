package model

// CardOriginal is a row of card_originals.
type CardOriginal struct {
	Source   string `json:"source"`
	SourceID string `json:"source_id"`
	Fields   JSON   `json:"fields"`
}
