// An HTTP service that diagnoses chargers, and swaps in a retrained model on SIGHUP without dropping a request.
//
//	gridlens sample demo
//	gridlens diagnose fit demo/piles-train.csv --label state -o piles.model
//	service piles.model &
//	curl localhost:8080/diagnose -d '[{"id": "A7", "signals": {"k1k2_drive_v": 9.1, "thdi_pct": 4.2}}]'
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
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: service [-listen ADDRESS] MODEL_FILE")
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)

	var models models
	if err := models.load(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *address, Handler: routes(&models), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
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
