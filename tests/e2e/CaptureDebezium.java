// Runs Debezium's embedded engine until it is killed, and prints each message as a line of JSON. Keys, values and
// headers are the text that a Kafka Connect worker would send.
//
//   CaptureDebezium [SETTING=VALUE...]
//
// Settings that start with `json.` go to the JsonConverter.
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;

public final class CaptureDebezium {
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static final JsonConverter JSON = new JsonConverter();
  private static final SimpleHeaderConverter HEADERS = new SimpleHeaderConverter();

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  private static void print(SourceRecord record) {
    String topic = record.topic();
    ObjectNode message = MAPPER.createObjectNode().put("topic", topic);
    message.put("key", text(JSON.fromConnectData(topic, record.keySchema(), record.key())));
    message.put("value", text(JSON.fromConnectData(topic, record.valueSchema(), record.value())));
    ObjectNode headers = message.putObject("headers");
    for (Header header : record.headers()) {
      headers.put(header.key(), text(HEADERS.fromConnectHeader(topic, header.key(), header.schema(), header.value())));
    }
    System.out.writeBytes((message + "\n").getBytes(StandardCharsets.UTF_8));
    System.out.flush();
  }

  public static void main(String[] arguments) {
    var settings = new Properties();
    Map<String, String> converter = new HashMap<>();
    for (String setting : arguments) {
      String[] parts = setting.split("=", 2);
      if (parts[0].startsWith("json.")) {
        converter.put(parts[0].substring("json.".length()), parts[1]);
      } else {
        settings.setProperty(parts[0], parts[1]);
      }
    }
    JSON.configure(converter, false);
    DebeziumEngine.create(Connect.class).using(settings).notifying(event -> print(event.value())).build().run();
  }
}
