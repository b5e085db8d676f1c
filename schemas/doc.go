// Package schemas is the vocabulary that every stage shares: YARN's ids, the
// events that ingest produces, and the rows that the lake stores.
//
// Events cross Kafka and rows are kept for years, so the numbers and names
// here never change meaning. The package imports no other part of yarnscope.
package schemas
