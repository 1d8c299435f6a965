/* Watches a plant through an OPC UA server, and says when each alarm starts and ends. It needs open62541 1.5.
 *
 *     cc opcua.c -o opcua $(pkg-config --cflags --libs gridlens open62541)
 *     ./opcua opc.tcp://HOST:PORT MODEL STATE_FILE 'TAG=ns=2;s=Pump.Flow'...
 *
 * MODEL is a file from `gridlens monitor fit`. Each node must hold one number or boolean. It only subscribes, and
 * writes nothing. It connects anonymously and without encryption; for a secured server, add your certificates and user
 * in new_client. plant.h says how values become rows.
 */
#define _POSIX_C_SOURCE 200809L

#include <open62541/client_config_default.h>
#include <open62541/client_subscriptions.h>
#include <open62541/plugin/log_stdout.h>

#include "plant.h"

/* Each request holds up the rows for at most TIMEOUT_MS. A silent server is asked for its state every CHECK_MS. */
enum { TIMEOUT_MS = 2000, CHECK_MS = 2000 };

/* A value as a number, or NaN if its quality is bad or uncertain, or if it is no number. */
static double number_of(const UA_DataValue *data) {
    if (data->hasStatus && !UA_StatusCode_isGood(data->status)) return NAN;
    if (!data->hasValue || !UA_Variant_isScalar(&data->value)) return NAN;
    const void *value = data->value.data;
    switch (data->value.type->typeKind) {
    case UA_DATATYPEKIND_BOOLEAN: return *(const UA_Boolean *)value;
    case UA_DATATYPEKIND_SBYTE: return *(const UA_SByte *)value;
    case UA_DATATYPEKIND_BYTE: return *(const UA_Byte *)value;
    case UA_DATATYPEKIND_INT16: return *(const UA_Int16 *)value;
    case UA_DATATYPEKIND_UINT16: return *(const UA_UInt16 *)value;
    case UA_DATATYPEKIND_INT32: return *(const UA_Int32 *)value;
    case UA_DATATYPEKIND_UINT32: return *(const UA_UInt32 *)value;
    case UA_DATATYPEKIND_INT64: return (double)*(const UA_Int64 *)value;
    case UA_DATATYPEKIND_UINT64: return (double)*(const UA_UInt64 *)value;
    case UA_DATATYPEKIND_FLOAT: return *(const UA_Float *)value;
    case UA_DATATYPEKIND_DOUBLE: return *(const UA_Double *)value;
    default: return NAN;
    }
}

static void on_change(UA_Client *client, UA_UInt32 subscription, void *subscription_context, UA_UInt32 item, void *cell,
                      UA_DataValue *data) {
    (void)client, (void)subscription, (void)subscription_context, (void)item;
    const double number = number_of(data);
    *(double *)cell = isfinite(number) ? number : NAN;
}

/* The client's context is its status. A server that has gone quiet, or has dropped the subscription, spoils it. */
static void on_silence(UA_Client *client) { *(UA_StatusCode *)UA_Client_getContext(client) = UA_STATUSCODE_BADTIMEOUT; }

static void on_subscription_end(UA_Client *client, UA_UInt32 subscription, void *context) {
    (void)subscription, (void)context;
    on_silence(client);
}

static UA_Client *new_client(UA_StatusCode *status) {
    UA_ClientConfig config = {.logging = UA_Log_Stdout_new(UA_LOGLEVEL_FATAL)};
    UA_ClientConfig_setDefault(&config);
    config.clientContext = status;
    config.timeout = TIMEOUT_MS;
    config.connectivityCheckInterval = CHECK_MS;
    config.inactivityCallback = on_silence;
    config.subscriptionInactivityCallback = on_subscription_end;
    /* A restarted server has forgotten the subscription, so each connection gets a new client and subscribes anew. */
    config.noReconnect = true;
    UA_Client *client = UA_Client_newWithConfig(&config);
    if (!client) stop("open62541", "out of memory");
    return client;
}

/* The server sends each node's present value first, and then its changes. */
static UA_StatusCode subscribe(UA_Client *client, plant *p, const UA_NodeId *nodes) {
    UA_CreateSubscriptionRequest request = UA_CreateSubscriptionRequest_default();
    request.requestedPublishingInterval = (double)p->step_ms / 2;
    const UA_CreateSubscriptionResponse subscription =
        UA_Client_Subscriptions_create(client, request, NULL, NULL, on_subscription_end);
    UA_StatusCode status = subscription.responseHeader.serviceResult;
    for (size_t i = 0; i < p->n_tags && status == UA_STATUSCODE_GOOD; i++) {
        UA_MonitoredItemCreateRequest item = UA_MonitoredItemCreateRequest_default(nodes[i]);
        item.requestedParameters.samplingInterval = request.requestedPublishingInterval;
        UA_MonitoredItemCreateResult result = UA_Client_MonitoredItems_createDataChange(
            client, subscription.subscriptionId, UA_TIMESTAMPSTORETURN_NEITHER, item, &p->row[i], on_change, NULL);
        /* A server that is still starting may lack a node for now, so this is tried again like any other failure. */
        status = result.statusCode;
        if (status == UA_STATUSCODE_BADNODEIDUNKNOWN) link_is_lost(p, p->addresses[i], UA_StatusCode_name(status));
        UA_MonitoredItemCreateResult_clear(&result);
    }
    return status;
}

/* Follows the server until the link fails, and returns why. */
static UA_StatusCode follow(const char *url, plant *p, const UA_NodeId *nodes) {
    UA_StatusCode noticed = UA_STATUSCODE_GOOD;
    UA_Client *client = new_client(&noticed);
    UA_StatusCode status = UA_Client_connect(client, url);
    if (status == UA_STATUSCODE_GOOD) status = subscribe(client, p, nodes);
    if (status == UA_STATUSCODE_GOOD) link_is_up(p);
    while (!stopping && status == UA_STATUSCODE_GOOD) {
        status = UA_Client_run_iterate(client, (UA_UInt32)judge_due_row(p));
        UA_SessionState session;
        UA_Client_getState(client, NULL, &session, NULL);
        if (status == UA_STATUSCODE_GOOD)
            status = session == UA_SESSIONSTATE_ACTIVATED ? noticed : UA_STATUSCODE_BADSESSIONCLOSED;
    }
    UA_Client_delete(client);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 5) stop("usage", "opcua URL MODEL STATE_FILE TAG=NODE_ID...");
    plant p = open_plant(argv[2], argv[3], argv + 4, (size_t)argc - 4);
    UA_NodeId *nodes = allocate(p.n_tags, sizeof *nodes);
    for (size_t i = 0; i < p.n_tags; i++)
        if (UA_NodeId_parse(&nodes[i], UA_STRING((char *)p.addresses[i]))) stop(p.addresses[i], "is not a node id");

    while (!stopping) {
        const UA_StatusCode status = follow(argv[1], &p, nodes);
        if (status != UA_STATUSCODE_BADNODEIDUNKNOWN) link_is_lost(&p, "link lost", UA_StatusCode_name(status));
        wait_to_retry(&p);
    }
    for (size_t i = 0; i < p.n_tags; i++) UA_NodeId_clear(&nodes[i]);
    free(nodes);
    close_plant(&p);
    return 0;
}
