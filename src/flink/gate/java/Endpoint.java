package flinkoperator;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.io.network.netty.InboundChannelHandlerFactory;
import org.apache.flink.runtime.rest.handler.util.HandlerUtils;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelHandler;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelHandlerContext;
import org.apache.flink.shaded.netty4.io.netty.channel.SimpleChannelInboundHandler;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.FullHttpRequest;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.HttpResponseStatus;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.HttpUtil;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;

/** The gate's part of Flink's REST API. Its client is gate.ts. */
public final class Endpoint implements InboundChannelHandlerFactory {
    private static final String PATH = "/operator/gate";
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Executor WORKERS = Executors.newCachedThreadPool(new ExecutorThreadFactory("operator-gate"));

    /** Last, so that a handler that authenticates requests sees these too. */
    @Override
    public int priority() {
        return Integer.MIN_VALUE;
    }

    @Override
    public Optional<ChannelHandler> createHandler(Configuration config, Map<String, String> headers) {
        return Optional.of(new SimpleChannelInboundHandler<FullHttpRequest>() {
            @Override
            public boolean acceptInboundMessage(Object message) {
                return message instanceof FullHttpRequest && ((FullHttpRequest) message).uri().startsWith(PATH);
            }

            @Override
            protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
                String route = request.method() + " " + request.uri().substring(PATH.length());
                String body = request.content().toString(StandardCharsets.UTF_8);
                boolean keepAlive = HttpUtil.isKeepAlive(request);
                WORKERS.execute(() -> {
                    int code = 200;
                    ObjectNode reply;
                    try {
                        reply = answer(route, body);
                    } catch (Throwable thrown) {
                        boolean refused = thrown instanceof Refusal;
                        code = refused ? ((Refusal) thrown).code : 500;
                        reply = JSON.createObjectNode();
                        reply.putArray("errors")
                                .add(refused ? thrown.getMessage() : ExceptionUtils.stringifyException(thrown));
                    }
                    // After a 503, a new connection may reach the leader. Flink hangs up without saying so.
                    boolean keeps = keepAlive && code != 503;
                    Map<String, String> sent = new HashMap<>(headers);
                    if (!keeps) sent.put("Connection", "close");
                    HandlerUtils.sendResponse(context, keeps, reply.toString(), HttpResponseStatus.valueOf(code), sent);
                });
            }
        });
    }

    private static ObjectNode answer(String route, String body) throws Exception {
        Gate gate = Gate.current;
        if (gate == null) throw new Refusal(503, "This JobManager is not the leader");
        if (route.equals("GET ")) return gate.status;
        JsonNode request = JSON.readTree(body);
        ObjectNode reply = JSON.createObjectNode();
        if (route.equals("POST /release")) {
            CompletableFuture<?> accepted =
                    gate.release(request.path("jobId").asText(), request.path("savepointPath").textValue());
            if (accepted == null) throw new Refusal(409, "No job of that id can be released");
            accepted.get();
        } else if (!gate.is("held")) {
            throw new Refusal(409, "No job is held");
        } else if (route.equals("POST /snapshot")) {
            Snapshots.describe(request.path("path").asText(), gate.userCode, reply);
        } else if (route.equals("POST /rehearse")) {
            Rehearsal.submit(gate, request);
        } else {
            throw new Refusal(404, "Not found");
        }
        return reply;
    }

    private static final class Refusal extends Exception {
        final int code;

        Refusal(int code, String message) {
            super(message);
            this.code = code;
        }
    }
}
