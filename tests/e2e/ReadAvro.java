import java.io.File;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;

/** Reads containers with Apache Avro's library, and writes what it understood as bare binary data. */
public class ReadAvro {
  public static void main(String[] paths) throws Exception {
    BinaryEncoder out = EncoderFactory.get().binaryEncoder(System.out, null);
    for (String path : paths) {
      try (var file = new DataFileReader<Object>(new File(path), new GenericDatumReader<>())) {
        var writer = new GenericDatumWriter<Object>(file.getSchema());
        for (Object datum : file) writer.write(datum, out);
      }
    }
    out.flush();
  }
}
