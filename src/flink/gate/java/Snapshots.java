package flinkoperator;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.util.Optional;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.CompletedCheckpointStorageLocation;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Reads a snapshot's metadata through Flink's file systems, so from any store that the job can use. */
final class Snapshots {
    static void describe(String path, ClassLoader userCode, ObjectNode into) throws Exception {
        CompletedCheckpointStorageLocation location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(path);
        ArrayNode operators = into.putArray("operators");
        try (DataInputStream in =
                new DataInputStream(new BufferedInputStream(location.getMetadataHandle().openInputStream()))) {
            for (OperatorState state :
                    Checkpoints.loadCheckpointMetadata(in, userCode, location.getExternalPointer()).getOperatorStates()) {
                ObjectNode operator = operators.addObject()
                        .put("id", state.getOperatorID().toString())
                        .put("maxParallelism", state.getMaxParallelism())
                        .put("hasState", state.getCoordinatorState() != null
                                || state.getStates().stream().anyMatch(OperatorSubtaskState::hasState))
                        .put("bytes", state.getStateSize());
                label(state, "getOperatorName").ifPresent(name -> operator.put("name", name.toString()));
                label(state, "getOperatorUid").ifPresent(uid -> operator.put("uid", uid.toString()));
            }
        }
    }

    private static Optional<?> label(OperatorState state, String getter) throws Exception {
        try {
            return (Optional<?>) Reflect.call(state, getter);
        } catch (NoSuchMethodException beforeFlink2) {
            return Optional.empty();
        }
    }
}
