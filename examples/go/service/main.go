// An HTTP service that diagnoses chargers, and swaps in a retrained model on SIGHUP without dropping a request.
//
//	gridlens sample demo
//	gridlens diagnose fit demo/piles-train.csv --label state -o piles.model
//	service piles.model &
//	curl localhost:8080/diagnose -d '[{"id": "A7", "signals": {"k1k2_drive_v": 9.1, "thdi_pct": 4.2}}]'
//
// With -monitor it also watches a plant, a reading at a time, and lets an operator shelve a tag.
//
//	gridlens monitor fit demo/monitor/healthy.csv -o pump.model
//	service -monitor pump.model piles.model &
//	curl localhost:8080/monitor -d '{"time": "2025-03-03T00:00:00Z", "tags": {"speed_pct": 50.1, "flow_m3h": 150}}'
//	curl localhost:8080/monitor/shelve -d '{"tag": "flow_m3h", "shelved": true}'
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on; there is no authentication")
	monitor := flag.String("monitor", "", "the model of a plant to watch")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: service [-listen ADDRESS] [-monitor MODEL_FILE] MODEL_FILE")
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)

	var models models
	if err := models.load(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
	mux := routes(&models)
	if *monitor != "" {
		plant, err := watch(*monitor)
		if err != nil {
			log.Fatal(err)
		}
		plant.addRoutes(mux)
	}
	server := &http.Server{Addr: *address, Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
	go func() {
		if err := server.ListenAndServe(); err != http.ErrServerClosed {
			log.Fatal(err)
		}
	}()

	for <-signals == syscall.SIGHUP {
		if err := models.load(flag.Arg(0)); err != nil {
			log.Print("the old model goes on serving: ", err)
		} else {
			log.Print("the new model is serving")
		}
	}
	if err := server.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
}
