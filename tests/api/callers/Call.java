import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;

/** Posts each NAME.json to the operation NAME with a default HttpClient, and saves the answer as NAME.answer. */
public class Call {
    public static void main(String[] arguments) throws Exception {
        var client = HttpClient.newHttpClient();
        for (int place = 1; place < arguments.length; place++) {
            var name = arguments[place];
            var request = HttpRequest.newBuilder(URI.create(arguments[0] + "/v1/" + name))
                    .header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofFile(Path.of(name + ".json")))
                    .build();
            var response = client.send(request, HttpResponse.BodyHandlers.ofFile(Path.of(name + ".answer")));
            System.out.println(response.statusCode() + " " + response.headers().firstValue("X-Jmprior-Version").get());
        }
    }
}
