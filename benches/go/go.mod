module bench

go 1.19

require gridlens v0.0.0

replace gridlens => ../../bindings/go
