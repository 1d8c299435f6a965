"""A simulated pump behind a real IEC 60870-5-104 or OPC UA server on 127.0.0.1.

Usage: servers.py iec104|opcua PORT. Each line of standard input sets the pump's state: `healthy`, `faulty` (the
pressure is far too high) or `untrusted` (the same pressure, marked as bad). It stops when the input ends.
"""

import random
import sys
import threading
import time

UPDATE_S = 0.05


def readings(draw, spread):
    """The pressure follows the flow, and the level is on its own."""
    flow = 50 + spread * draw.gauss(0, 5)
    return {"flow": flow, "pressure": 2 * flow + spread * draw.gauss(0, 2), "level": 900 + spread * draw.gauss(0, 200)}


def iec104(port):
    import c104

    server = c104.Server(ip="127.0.0.1", port=port)
    station = server.add_station(common_address=300)
    flow = station.add_point(io_address=1001, type=c104.Type.M_ME_NC_1)
    pressure = station.add_point(io_address=70000, type=c104.Type.M_ME_TF_1)
    level = station.add_point(io_address=1002, type=c104.Type.M_ME_NB_1)
    server.start()

    def publish(values, trusted):
        flow.value = values["flow"]
        pressure.info = c104.ShortInfo(values["pressure"], c104.Quality() if trusted else c104.Quality.Invalid)
        level.value = c104.Int16(round(values["level"]))
        if server.has_active_connections:
            for point in (flow, pressure, level):
                point.transmit(cause=c104.Cot.SPONTANEOUS)

    return publish, server.stop


def opcua(port):
    from asyncua import sync, ua

    server = sync.Server()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{port}")
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    space = server.register_namespace("urn:gridlens:pump")
    types = {"flow": ua.VariantType.Float, "pressure": ua.VariantType.Double, "level": ua.VariantType.Int16}
    nodes = {
        tag: server.nodes.objects.add_variable(ua.NodeId(tag, space), tag, ua.Variant(0, kind))
        for tag, kind in types.items()
    }
    server.start()

    def publish(values, trusted):
        values["level"] = round(values["level"])
        for tag, node in nodes.items():
            # Unlike a bad value, an uncertain one is sent with its number.
            status = ua.StatusCodes.Good if trusted or tag != "pressure" else ua.StatusCodes.UncertainSensorNotAccurate
            node.write_value(ua.DataValue(ua.Variant(values[tag], types[tag]), ua.StatusCode(status)))

    return publish, server.stop


def main():
    publish, stop = {"iec104": iec104, "opcua": opcua}[sys.argv[1]](int(sys.argv[2]))
    states = ["healthy"]
    listener = threading.Thread(target=lambda: [states.append(line.strip()) for line in sys.stdin])
    listener.start()
    draw = random.Random(1)
    while listener.is_alive():
        # Calmer than the history, so that no false alarm disturbs a test.
        values, state = readings(draw, spread=0.4), states[-1]
        values["pressure"] += 0 if state == "healthy" else 60
        publish(values, trusted=state != "untrusted")
        time.sleep(UPDATE_S)
    stop()


if __name__ == "__main__":
    main()
