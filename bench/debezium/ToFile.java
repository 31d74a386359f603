// Runs Debezium's embedded engine until it has written COUNT events to OUTPUT as JSON lines, and syncs the file.
//
//   ToFile OUTPUT COUNT [SETTING=VALUE...]
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.JsonByteArray;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

public final class ToFile implements DebeziumEngine.ChangeConsumer<ChangeEvent<byte[], byte[]>> {
  private final FileOutputStream file;
  private final OutputStream lines;
  private long missing;

  private ToFile(String path, long count) throws IOException {
    file = new FileOutputStream(path);
    lines = new BufferedOutputStream(file, 1 << 20);
    missing = count;
  }

  @Override
  public void handleBatch(
      List<ChangeEvent<byte[], byte[]>> events, DebeziumEngine.RecordCommitter<ChangeEvent<byte[], byte[]>> committer)
      throws InterruptedException {
    try {
      for (var event : events) {
        lines.write(event.value());
        lines.write('\n');
      }
      missing -= events.size();
      if (missing <= 0) finish();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    if (!events.isEmpty()) committer.markProcessed(events.get(events.size() - 1));
    committer.markBatchFinished();
  }

  // Halts, so that the engine's orderly shutdown does not count against it.
  private void finish() throws IOException {
    lines.flush();
    file.getFD().sync();
    Runtime.getRuntime().halt(0);
  }

  public static void main(String[] arguments) throws IOException {
    var settings = new Properties();
    for (String setting : Arrays.copyOfRange(arguments, 2, arguments.length)) {
      String[] parts = setting.split("=", 2);
      settings.setProperty(parts[0], parts[1]);
    }
    var consumer = new ToFile(arguments[0], Long.parseLong(arguments[1]));
    DebeziumEngine.create(JsonByteArray.class).using(settings).notifying(consumer).build().run();
    System.err.println("The engine stopped with " + consumer.missing + " events missing.");
    System.exit(1);
  }
}
