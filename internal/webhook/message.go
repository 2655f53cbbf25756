package webhook

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/shorthop/shorthop/internal/foundation/digest"
)

// maxPackedBytes bounds the compressed bodies in a queue. With the rest of the queue they fit DynamoDB's 400 KB.
const maxPackedBytes = 256 << 10

// State says how far a delivery has come.
type State string

// The states.
const (
	Pending   State = "pending"
	Delivered State = "delivered"
	Failed    State = "failed" // and will not be tried again
)

// Delivery is what the team can see of a message.
type Delivery struct {
	ID        string    `cbor:"1,keyasint"`
	Type      Type      `cbor:"2,keyasint"`
	Subject   string    `cbor:"3,keyasint,omitempty"` // a short URL, or a number of clicks
	CreatedAt time.Time `cbor:"4,keyasint"`
	State     State     `cbor:"5,keyasint"`
	Attempts  int       `cbor:"6,keyasint,omitempty"`
	Answer    Answer    `cbor:"7,keyasint,omitzero"` // to the last attempt
	RetryAt   time.Time `cbor:"8,keyasint,omitzero"`
}

// message is a delivery that is still to be made.
type message struct {
	Delivery
	// Packed is the compressed body. After a failure it moves to a record of its own, to leave the queue room for others.
	Packed       []byte    `cbor:"10,keyasint,omitempty"`
	Failures     int       `cbor:"11,keyasint,omitempty"` // since the hook was last resumed
	FailingSince time.Time `cbor:"12,keyasint,omitzero"`
	SetAside     bool      `cbor:"13,keyasint,omitempty"` // the fault is taken to be this message's, so it holds up no other
}

// payload is the body of a request.
type payload struct {
	Type      Type      `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Text      string    `json:"text"`
	Data      any       `json:"data"`
	Truncated bool      `json:"truncated,omitempty"`
}

// Only a node that has hooks pays for their buffers.
var (
	packer = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18))
	})
	unpacker = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil) })
)

func newDelivery(t Type, subject string) Delivery {
	return Delivery{ID: "msg_" + digest.NewSecret(), Type: t, Subject: subject, CreatedAt: time.Now().UTC(), State: Pending}
}

func newMessage(subject string, p payload) (*message, error) {
	body, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	encoder, err := packer()
	if err != nil {
		return nil, err
	}
	return &message{Delivery: newDelivery(p.Type, subject), Packed: encoder.EncodeAll(body, nil)}, nil
}

func (m *message) fits() bool { return len(m.Packed) <= maxPackedBytes }

func unpack(packed []byte) ([]byte, error) {
	decoder, err := unpacker()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(packed, nil)
}
