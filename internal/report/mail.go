package report

import (
	"github.com/runtimehost/runtime-host/internal/ledger"
)

type mail struct {
	ID      string  `json:"id"`
	At      instant `json:"at"`
	From    string  `json:"from"`
	To      string  `json:"to"`
	Subject string  `json:"subject,omitzero"`
	Body    string  `json:"body"`
	Where   string  `json:"where"`
}

func (r *Report) addMail(hub ledger.Log) {}
